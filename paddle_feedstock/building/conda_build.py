"""Build with conda-build or boa, from a meta.yaml derived from the rendered v1 recipe."""

import json
import re
import shutil
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from paddle_recipe import patching

from ..fetching import catalog, credentials, tools
from ..planning.plan import Plan
from ..toolbox.messages import Failure
from ..toolbox.processes import Command

# The group in tools.PROGRAMS, and the program.
PROGRAMS = {"conda-build": ("smithy", "conda-build"), "boa": ("boa", "conda-mambabuild")}
ABOUT_KEYS = {"homepage": "home", "repository": "dev_url", "documentation": "doc_url"}
BUILD_KEYS = {"number", "string", "script", "python", "dynamic_linking"}


def renamed(section: dict[str, Any], names: dict[str, str]) -> dict[str, Any]:
    return {names.get(key, key): value for key, value in section.items()}


def source_section(plan: Plan) -> list[dict[str, Any]]:
    """Every download comes from the copy that preflight has checked."""
    section = []
    for entry in plan.rendered["source"]:
        if "url" in entry:
            file = plan.source_folder / catalog.name_for(entry["url"])
            origin = {"url": f"file://{file}", "sha256": entry["sha256"]}
        else:
            # A wheel stays a path, since conda-build would unpack it if it came from a URL.
            origin = {"path": str((plan.recipe_folder / entry["path"]).resolve())}
        placement = {key: entry[key] for key in ("patches", "target_directory") if key in entry}
        section.append(origin | renamed(placement, {"target_directory": "folder"}))
    return section


def build_section(build: dict[str, Any]) -> dict[str, Any]:
    if unknown := sorted(build.keys() - BUILD_KEYS):
        raise Failure(f"meta.yaml cannot take build.{unknown[0]}. Add it to {__file__}.")
    script = build["script"]
    settings = [f"{name}={value}" for name, value in script.get("env", {}).items()]
    return {
        "number": build.get("number", 0),
        "string": build["string"],
        "script_env": settings + script.get("secrets", []),
        **renamed(build.get("python", {}), {"skip_pyc_compilation": "skip_compile_pyc"}),
        **build.get("dynamic_linking", {}),
    }


def as_meta_spec(spec: str | dict[str, Any]) -> str:
    """Write a rendered pin_compatible or pin_subpackage as meta.yaml's Jinja call."""
    if isinstance(spec, str):
        return spec
    ((function, pin),) = spec.items()
    bounds = f'min_pin="{pin["lower_bound"]}", max_pin="{pin["upper_bound"]}"'
    return f'{{{{ {function}("{pin["name"]}", {bounds}) }}}}'


def test_section(tests: list[dict[str, Any]]) -> dict[str, list[str]]:
    """meta.yaml has one test environment where v1 has one for each test."""
    section: dict[str, list[str]] = {"imports": [], "requires": [], "files": [], "commands": []}
    for test in tests:
        if python := test.get("python"):
            section["imports"] += python["imports"]
            if python.get("pip_check", True):
                section["requires"].append("pip")
                section["commands"].append("pip check")
        else:
            script = test["script"]
            section["requires"] += test.get("requirements", {}).get("run", [])
            section["files"] += test.get("files", {}).get("recipe", [])
            section["commands"] += [script] if isinstance(script, str) else script
    return section


def copy_files(plan: Plan, folder: Path) -> None:
    """conda-build reads the top folder. The build script reads v1/, an unchanged copy."""
    for target, left_out in ((folder, ["*.yaml"]), (folder / "v1", [])):
        ignore = shutil.ignore_patterns("__pycache__", *left_out)
        shutil.copytree(plan.recipe_folder, target, ignore=ignore)
    # conda-build guesses a patch's level, and guesses 0 for one that only adds files.
    for name in (name for entry in plan.rendered["source"] for name in entry.get("patches", [])):
        text = re.sub(r"(?m)^(--- |\+\+\+ )[ab]/", r"\1", patching.read(folder / name))
        (folder / name).write_text(text, encoding="utf-8")


def write_recipe(plan: Plan, folder: Path) -> Path:
    recipe = plan.rendered
    copy_files(plan, folder)
    script = ['RECIPE_DIR+="/v1"', f'source "$RECIPE_DIR/{recipe["build"]["script"]["file"]}"']
    about = renamed(recipe["about"], ABOUT_KEYS)
    # conda-build takes no patterns for licence files, so the script gathers what they match.
    if patterns := [name for name in about.get("license_file", []) if "*" in name]:
        script += ['cd "$SRC_DIR"', "mkdir found", f"cp -r --parents {' '.join(patterns)} found"]
        about["license_file"] = [*(n for n in about["license_file"] if "*" not in n), "found/"]
    (folder / "build.sh").write_text("\n".join([*script, ""]), encoding="utf-8")
    requirements = renamed(recipe["requirements"], {"run_constraints": "run_constrained"})
    if run := requirements.get("run"):
        requirements["run"] = list(map(as_meta_spec, run))
    build = build_section(recipe["build"])
    if exports := requirements.pop("run_exports", None):
        build["run_exports"] = list(map(as_meta_spec, exports["weak"]))
    meta = {
        "package": recipe["package"],
        "source": source_section(plan),
        "build": build,
        "requirements": requirements,
        "test": test_section(recipe["tests"]),
        "about": about,
        "extra": recipe.get("extra", {}),
    }
    variant = {**plan.variant, "target_platform": plan.platform}
    yaml = YAML()
    yaml.width = 4096
    yaml.dump(meta, folder / "meta.yaml")
    yaml.dump({key: [value] for key, value in variant.items()}, folder / "conda_build_config.yaml")
    return folder


def write_condarc(plan: Plan) -> Path:
    """boa reads `defaults` in spite of --override-channels, so that name is redefined."""
    # `#!final` keeps conda from adding the lists of the user's own files.
    channels = "".join(f"  - {json.dumps(channel)}\n" for channel in plan.channels)
    condarc = plan.work / "condarc"
    condarc.write_text(
        f"channels: #!final\n{channels}default_channels: #!final\n{channels}"
        "anaconda_upload: false\nconda_build:\n  pkg_format: 2\n",
        encoding="utf-8",
    )
    return condarc


def command(plan: Plan) -> Command:
    """Return a command that leaves the package in the work folder, as rattler-build does."""
    return [
        *("env", f"CONDARC={write_condarc(plan)}", "PYTHONUNBUFFERED=1"),
        *credentials.for_conda(),
        *(tools.program(*PROGRAMS[plan.tool]), write_recipe(plan, plan.work / "recipe")),
        *("--croot", plan.work / "conda-bld", "--output-folder", plan.work),
        # ccache needs the same paths every time, and its storage URL can hold a password.
        *("--no-build-id", "--suppress-variables"),
        *(("--zstd-compression-level", "3") if plan.from_wheel else ()),
    ]
