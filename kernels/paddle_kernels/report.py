"""The report that a board's owner sends: the machine, and results and times beside Paddle's own."""

import os
import platform

import numpy as np
import paddle

from . import cores, cpus, library, trials


def show_machine() -> None:
    loaded = library.loaded()
    target = loaded.paddle_kernels_target().decode() if loaded else f"none: {library.obstacle()}"
    usable = f"this process may run on {len(os.sched_getaffinity(0))} of {os.cpu_count()} cores"
    facts = {
        "CPU": f"{platform.machine()}; {usable}",
        "Cores": f"\n{'':9}".join(cpus.describe(loaded)),
        "System": f"Linux {platform.release()}, Python {platform.python_version()}",
        "Paddle": f"{paddle.__version__}, commit {paddle.version.commit[:10]}",
        "Vectors": target,
    }
    print(*(f"{name:9}{fact}" for name, fact in facts.items()), sep="\n", flush=True)


def show_row(trial: trials.Trial) -> bool:
    """Return whether the result agrees with Paddle's own."""
    difference = np.abs(trial.ours - trial.theirs).max() / np.abs(trial.theirs).max()
    on, off = trial.seconds_on * 1e3, trial.seconds_off * 1e3
    print(f"{trial.name:24}{on:10.3f}{off:10.3f}{off / on:10.1f}{difference:12.0e}", flush=True)
    return bool(difference <= trial.tolerance)


def show_comparison() -> bool:
    """Return whether every result agrees with Paddle's own."""
    if not library.loaded():
        print("\nPaddle runs its own kernels, so there is nothing to compare.")
        return True
    print(f"\n{'':24}{'on, ms':>10}{'off, ms':>10}{'speed-up':>10}{'difference':>12}")
    wrong = [trial.name for trial in trials.operator_trials() if not show_row(trial)]
    model, *halves = trials.model_trials()
    wrong += [trial.name for trial in (model, *halves) if not show_row(trial)]
    if wrong:
        print(f"\nWRONG: {', '.join(wrong)}. Set PADDLE_KERNELS=0, and send us this report.")
    else:
        print("\nEvery result agrees with Paddle's own.")
    threads, (_, _, height, width) = cores.threads(None), trials.IMAGE_SHAPE
    on, off = model.seconds_on * 1e3, model.seconds_off * 1e3
    print(
        f"{model.name}, {height}x{width}, on {threads} thread{'s' * (threads > 1)}: "
        f"{on:.1f} ms with the engine, {off:.1f} ms without."
    )
    if halves:
        print(f"With PADDLE_FLOAT16=1: {halves[0].seconds_on * 1e3:.1f} ms.")
    else:
        print(f"PADDLE_FLOAT16=1 has no effect here: {library.float16_obstacle()}.")
    return not wrong
