"""The Pythons that the benchmarks compare, and the models that they run."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from paddle_feedstock import FEEDSTOCK, RECIPE, build, official, tools
from paddle_feedstock.messages import say
from paddle_feedstock.plan import Plan
from paddle_feedstock.processes import Command, run
from paddle_feedstock.rehearsal.recipe_run import PROGRAMS
from paddle_feedstock.storage import once, sha256

from . import MODEL_NAMES

HERE = Path(__file__).parent
OUTPUT = FEEDSTOCK / "build_artifacts"
# 3.2.2 is the last release whose oneDNN predictor runs a detector. paddle2onnx needs Python 3.12.
RIVALS = [
    *("paddlepaddle==3.2.2", "paddle2onnx==2.1.0", "onnxruntime==1.32.0"),
    *("numpy<2.4", "packaging", "setuptools"),
]
# Lets another environment's Python import the modules that need Paddle or numpy.
MODULE_PATH = {"PYTHONPATH": f"{FEEDSTOCK}:{PROGRAMS}"}


def run_module(python: Path, module: str, *arguments: str | Path) -> str:
    command: Command = [python, "-m", f"benchmarks.{module}", *arguments]
    return run(command, env={**MODULE_PATH, "OMP_NUM_THREADS": "1"})


def last_change(paths: Iterable[Path]) -> float:
    return max((path.stat().st_mtime for path in paths), default=0)


def install_repack(prefix: Path, plan: Plan | None = None) -> Path:
    """Install the package in build_artifacts/. Build it first if the recipe is newer."""
    plan = replace(plan or official.plan(), output=OUTPUT)
    build_string = f"repack_py{plan.python_version.replace('.', '')}*"
    packages = plan.output.glob(f"{plan.platform}/paddlepaddle-*-{build_string}.conda")
    inputs = [path for path in RECIPE.rglob("*.*") if path.suffix != ".pyc"]
    if last_change(packages) < last_change(inputs):
        build.build(plan)
    channels = [plan.output.as_uri(), *tools.CHANNELS]
    glibc = plan.variant["c_stdlib_version"] if plan.is_cross else None
    specs = [f"paddlepaddle * {build_string}"]
    return tools.create_environment(prefix, specs, channels, plan.platform, glibc) / "bin/python"


def wheel_beside_numpy() -> Path:
    """The official wheel, installed by pip into a conda environment that has numpy."""
    specs = [f"python={official.plan().python_version}", "numpy", "pip"]

    def install(prefix: Path) -> None:
        tools.create_environment(prefix, specs)
        run([prefix / "bin/python", "-I", "-m", "pip", "install", official.wheel()])

    return once("wheel-beside-numpy", (specs, official.wheel()), install) / "bin/python"


def rivals() -> Path:
    """A plain venv with what users would otherwise choose: Paddle 3.2.2, and ONNX Runtime."""

    def install(venv: Path) -> None:
        say("Installing Paddle 3.2.2 and ONNX Runtime into a venv, once")
        run([tools.environment("python", ["python=3.12"]) / "bin/python", "-m", "venv", venv])
        run([venv / "bin/python", "-I", "-m", "pip", "install", "--no-compile", *RIVALS])

    return once("rivals-venv", RIVALS, install) / "bin/python"


def saved_models(python: Path) -> Path:
    """The folder of the four models, as the Paddle of this Python saves them."""
    inputs = (python, sha256(HERE / "models.py"))
    return once("models", inputs, lambda folder: run_module(python, "models", folder))


def onnx_models() -> Path:
    """The four models as paddle2onnx exports them, each with its input and output."""
    source = saved_models(rivals())

    def export(folder: Path) -> None:
        for name in MODEL_NAMES:
            (folder / f"{name}.npz").symlink_to(source / f"{name}.npz")
            files = [f"--model_filename={name}.json", f"--params_filename={name}.pdiparams"]
            # Its optimizers would install packages. ONNX Runtime optimizes as it loads.
            options = ["--optimize_tool=None", f"--save_file={folder / name}.onnx"]
            run([rivals().with_name("paddle2onnx"), f"--model_dir={source}", *files, *options])

    return once("onnx-models", source, export)
