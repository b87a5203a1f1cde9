"""Draw the engine's counts beside ncnn's as an SVG bar chart."""

from pathlib import Path

from paddle_feedstock.commands.measurement import Result

WIDTH, LEFT, TOP, ROW, LONGEST_BAR = 640, 90, 62, 30, 490
SERIES = {"baseline": ("#e08a1e", "ncnn"), "ours": ("#1f5fa8", "the engine")}


def bar(x: float, y: int, width: float, colour: str, label: str) -> str:
    return (
        f'<rect x="{x}" y="{y}" width="{width:.1f}" height="11" fill="{colour}"/>'
        f'<text x="{x + width + 5:.1f}" y="{y + 10}">{label}</text>'
    )


def write(results: list[Result], path: Path) -> None:
    scale = LONGEST_BAR / max(max(result.baseline, result.ours) for result in results)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" '
        f'height="{TOP + ROW * len(results)}" font-family="sans-serif" font-size="11">',
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="10" y="20" font-size="14">'
        "Millions of weighted instructions, at VLEN 256 under qemu. Fewer is better</text>",
    ]
    for place, (column, (colour, legend)) in enumerate(SERIES.items()):
        parts.append(bar(LEFT + 110 * place, 34, 11, colour, legend))
        for row, result in enumerate(results):
            value, y = result.columns()[column], TOP + ROW * row + 12 * place
            parts.append(bar(LEFT, y, value * scale, colour, f"{value / 1e6:.1f}"))
    parts += [
        f'<text x="{LEFT - 8}" y="{TOP + ROW * row + 16}" text-anchor="end">'
        f"{result.name.split()[0]}</text>"
        for row, result in enumerate(results)
    ]
    path.write_text("\n".join([*parts, "</svg>\n"]))
