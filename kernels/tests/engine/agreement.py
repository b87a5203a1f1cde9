"""Compare predictors with eager mode in float64, over generated models. accuracy.py has the bound.

Each disagreement is printed with a command that repeats it, and cuts it down to the lines that it
needs. The status is 1 if there is any, or if the engine took too few of the models.
"""

import argparse
import ctypes
import dataclasses
import gc
import logging
import multiprocessing
import os
import shlex
import sys
import tempfile
import warnings
from collections import Counter
from functools import partial
from unittest.mock import patch

import accuracy
import drawing
import numpy as np
import paddle
from model import FORMATS, Model, configure, predict
from paddle import inference

from paddle_kernels import engine, library
from paddle_kernels.predictor import api

# Whether a square of such a value overflows, or a sum of the largest floats, depends on the order.
NEAR_OVERFLOW = 1e18
NUDGED_RUNS = 4
TAKEN, LEAST_SHARE_TAKEN = "agree in the engine", 0.7
SECONDS_FOR_A_STEP = 60
M_PERTURB = -6


def takes_any_batch(model):
    """Eager mode lets an empty batch meet weights that were made for a batch of a fixed size."""
    x = paddle.ones([model.shape[0] + 1, *model.shape[1:]])
    try:
        return all(value.shape[:1] == x.shape[:1] for value in model.values(x, x))
    except Exception:
        return False


@dataclasses.dataclass
class Run:
    """What eager mode gives for one pair of inputs, in the model's own types and in float64."""

    model: Model
    name: str
    pair: np.ndarray
    singles: list
    exacts: list

    def tolerances(self, precision="float32"):
        """One run's error can be small by luck, so this adds runs that are rounded differently."""
        with library.turned_off():
            nudged = [
                self.model.nudged_outputs(self.pair, seed, precision) for seed in range(NUDGED_RUNS)
            ]
        return list(
            map(
                partial(accuracy.tolerance, precision=precision), self.exacts, self.singles, *nudged
            )
        )

    def fault(self, outputs):
        def first_beyond(tolerances):
            faults = map(accuracy.difference, outputs, self.singles, self.exacts, tolerances)
            return next(filter(None, faults), "")

        strictest = map(accuracy.tolerance, self.exacts, self.singles)
        return first_beyond(strictest) and first_beyond(self.tolerances())


def eager_runs(model, seed):
    """Eager mode refuses some shapes, and those runs are left out."""
    runs = []
    for name, pair in drawing.inputs(model, seed):
        try:
            singles = [value.numpy() for value in model.values(*map(paddle.to_tensor, pair))]
            exacts = singles if name == "empty" else model.exact_values(pair)
        except Exception:
            if name == "plain":
                raise
            continue
        if name == "empty" and not takes_any_batch(model):
            continue
        if name == "empty" or all(value.size for value in singles):
            largest = max(
                abs(value[np.isfinite(value)]).max(initial=1) for value in singles + exacts
            )
            if largest < NEAR_OVERFLOW:
                outputs = ([values[i] for i in model.outputs] for values in (singles, exacts))
                runs.append(Run(model, name, pair, *outputs))
    return runs


class Judge:
    """It lives in a child process. Whatever crashes before `run` is not the engine's doing."""

    def draw(self, seed):
        with library.turned_off():
            return drawing.draw_model(seed)

    def prepare(self, model, seed):
        """Return the model as it was saved: some lines cannot be with every dynamic axis."""
        try:
            self.files = model.save("model")
        except Exception:
            if not model.dynamic_axes:
                raise
            return self.prepare(
                dataclasses.replace(model, dynamic_axes=model.dynamic_axes[:-1]), seed
            )
        with library.turned_off():
            self.runs = eager_runs(model, seed)
        self.client = model.client
        # A saved program assumes that squeeze removes a dynamic axis.
        self.may_fall_back = model.dynamic_axes and ".squeeze(" in str(model.lines)
        return model

    def prepared(self, precision):
        with library.turned_off():
            return self.files, [(run, run.tolerances(precision)) for run in self.runs]

    def run(self, with_engine):
        """Return what is wrong in each run, and whether the engine took a part of the model."""
        results, rewrite, faults = [], engine.rewrite, {}

        def watched(*arguments):
            results.append(rewrite(*arguments) if with_engine else None)
            return results[-1]

        logger = logging.getLogger(engine.__name__)
        with patch.object(engine, "rewrite", watched), patch.object(logger, "warning") as warning:
            predictor = inference.create_predictor(configure(self.files, self.client))
        if warning.called:
            return {"predictor": f"the engine refused the model: {warning.call_args}"}, False
        for run in self.runs:
            try:
                fault = run.fault(predict(predictor, *run.pair))
            except Exception as error:
                faults[run.name] = summary(error)
                continue
            # The fallback would hide an engine that refuses what it should take.
            fell_back = api.entries[id(predictor)].member.fallback_answered
            if fell_back and run.name in ("plain", "again") and not self.may_fall_back:
                fault = "the engine refused the inputs"
            if fault:
                faults[run.name] = fault
        return faults, any(results)


def summary(error):
    words = str(error).split("Error Message Summary")[-1].split()
    return f"{type(error).__name__} {' '.join(words)[:300]}"


class Lost(Exception):
    pass


class Child:
    """Calls a Judge in another process, because eager mode crashes on some senseless lines."""

    process = None

    def serve(self, connection):
        for stream in (sys.stdout, sys.stderr):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        # A kernel that writes nothing could pass on memory where eager mode left the right answer.
        ctypes.CDLL(None).mallopt(M_PERTURB, 0x80)
        judge = Judge()
        while True:
            method, *arguments = connection.recv()
            try:
                connection.send(getattr(judge, method)(*arguments))
            except Exception as error:
                connection.send(Lost(summary(error)))

    def call(self, *request):
        if not self.process:
            self.connection, theirs = multiprocessing.Pipe()
            fork = multiprocessing.get_context("fork")
            self.process = fork.Process(target=self.serve, args=[theirs], daemon=True)
            self.process.start()
            theirs.close()
        self.connection.send(request)
        try:
            result = (
                self.connection.recv() if self.connection.poll(SECONDS_FOR_A_STEP) else Lost("hang")
            )
        except (EOFError, ConnectionError):
            result = Lost("crash")
        if isinstance(result, Lost):
            self.stop()
            raise result
        return result

    def stop(self):
        if self.process:
            self.process.kill()
        self.process = None

    def run(self, with_engine):
        try:
            return self.call("run", with_engine)
        except Lost as loss:
            return {"predictor": str(loss)}, False

    def faults(self, model, seed, with_engine=True):
        """In a new process, so that no earlier model can have damaged its heap."""
        self.stop()
        try:
            self.call("prepare", model, seed)
            return self.run(with_engine)[0]
        except Lost:
            return {}
        finally:
            self.stop()


def simpler(model):
    for change in (
        {"outputs": (-1,)},
        {"dynamic_axes": []},
        {"client": "default"},
        {"is_fused": False},
    ):
        if (candidate := dataclasses.replace(model, **change)) != model:
            yield candidate
    if len(model.lines) > max(*model.outputs, 0) + 1:
        for index in reversed(range(len(model.lines))):
            yield dataclasses.replace(model, lines=model.lines[:index] + model.lines[index + 1 :])


def engine_faults(model, seed, child):
    """Those of runs that Paddle's predictor gets right when the engine takes nothing."""
    faults = child.faults(model, seed)
    paddles = faults and child.faults(model, seed, with_engine=False)
    return {run: fault for run, fault in faults.items() if not {run, "predictor"} & set(paddles)}


def smallest(model, seed, faults, child):
    for candidate in simpler(model):
        if found := engine_faults(candidate, seed, child):
            return smallest(candidate, seed, found, child)
    return model, faults


def verdict(seed, child, options):
    note = print if options.verbose else lambda text: None
    try:
        model = child.call("prepare", child.call("draw", seed), seed)
    except Lost as loss:
        note(f"{seed} cannot be saved or run in eager mode: {loss}")
        return "unjudged"
    faults, is_taken = child.run(with_engine=True)
    if not faults:
        if not is_taken:
            note(f"{seed} was left to Paddle: {model}")
        return TAKEN if is_taken else "agree without it"
    paddles = child.run(False)[0] if child.process else child.faults(model, seed, False)
    # An error that Paddle gives too is not the engine's. Wrong numbers count, whoever made them.
    is_silent = any(" differ: " in fault or " refused " in fault for fault in faults.values())
    if not is_silent and ("predictor" in paddles or set(faults) <= set(paddles)):
        note(f"{seed} fails in Paddle's own predictor too: {faults}\n  {paddles}\n  {model}")
        if set(faults) == {"empty"}:
            return "agree but for an empty batch, as in Paddle's own predictor"
        return "fail in Paddle's own predictor too"
    if options.count == 1:
        model, faults = smallest(model, seed, faults, child)
    command = shlex.join([sys.executable, __file__, str(seed), "1"])
    child.stop()
    print(f"{seed} disagrees: {faults}\n  {model}\n  {command}", flush=True)
    return "disagree"


def warm_up():
    """Paddle loads much at its first use, which each new child would otherwise repeat."""
    for suffix in FORMATS:
        Model([1, 2], ["x + w(2)"], format=suffix).save("model")
    gc.freeze()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int)
    parser.add_argument("--verbose", action="store_true", help="also list what was not compared")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    # Its handler can deadlock on a damaged heap.
    paddle.disable_signal_handler()
    seeds, child = range(options.first, options.first + options.count), Child()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        warm_up()
        tally = Counter(verdict(seed, child, options) for seed in seeds)
    print(*(f"{count} {name}" for name, count in tally.most_common()), sep=", ")
    too_few = tally[TAKEN] < int(LEAST_SHARE_TAKEN * options.count)
    return bool(tally["disagree"] or too_few)


if __name__ == "__main__":
    sys.exit(main())
