"""Draw the engine's counts beside ncnn's as an SVG bar chart."""

from pathlib import Path

from paddle_feedstock.commands.measurement import Result

WIDTH, LEFT, TOP, ROW, LONGEST_BAR = 640, 90, 62, 54, 490
# The colour of each series. The rival comes before us, and float32 before float16.
SERIES = {
    "ncnn, float32": "#f0c38a",
    "ours, float32": "#93b4dc",
    "ncnn at its best": "#e08a1e",
    "ours, float16": "#1f5fa8",
}


def bar(x: float, y: int, width: float, colour: str, label: str) -> str:
    return (
        f'<rect x="{x}" y="{y}" width="{width:.1f}" height="11" fill="{colour}"/>'
        f'<text x="{x + width + 5:.1f}" y="{y + 10}">{label}</text>'
    )


def write(results: dict[str, tuple[Result, Result]], path: Path) -> None:
    """Each model has its result in float32, and that in float16."""
    rows = [[n for one in pair for n in (one.baseline, one.ours)] for pair in results.values()]
    scale = LONGEST_BAR / max(map(max, rows))
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" '
        f'height="{TOP + ROW * len(results)}" font-family="sans-serif" font-size="11">',
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="10" y="20" font-size="14">'
        "Millions of weighted instructions, at VLEN 256 under qemu. Fewer is better</text>",
    ]
    for place, (legend, colour) in enumerate(SERIES.items()):
        parts.append(bar(LEFT + 130 * place, 34, 11, colour, legend))
        for row, values in enumerate(rows):
            value, y = values[place], TOP + ROW * row + 12 * place
            parts.append(bar(LEFT, y, value * scale, colour, f"{value / 1e6:.1f}"))
    parts += [
        f'<text x="{LEFT - 8}" y="{TOP + ROW * row + 28}" text-anchor="end">{model}</text>'
        for row, model in enumerate(results)
    ]
    path.write_text("\n".join([*parts, "</svg>\n"]))
