"""Saved models for the tests of predictors, with what eager mode makes of them."""

from unittest.mock import patch

import numpy as np
import paddle
from model import configure, predict
from paddle import inference

from paddle_kernels import cores, engine, library


class Network:
    def __init__(self, model, folder):
        self.model, self.files = model, model.save(folder / "model")

    def example(self, shape=None, seed=0):
        return np.random.default_rng(seed).standard_normal(shape or self.model.shape, "float32")

    def predictor(self, threads=1):
        """It has as many threads as it asks for, on any machine, and the engine is in it."""
        config, subgraphs, rewrite = configure(self.files), [], engine.rewrite
        config.set_cpu_math_library_num_threads(threads)

        def watched(*arguments):
            rewritten = rewrite(*arguments)
            subgraphs.append(len(rewritten.numbers) if rewritten else 0)
            return rewritten

        with (
            patch.object(cores, "usable", lambda: threads),
            patch.object(engine, "rewrite", watched),
        ):
            predictor = inference.create_predictor(config)
        assert subgraphs == [1]
        return predictor

    def check(self, predictor, x):
        with library.turned_off():
            expected = self.model.values(paddle.to_tensor(x), None)[-1].numpy()
        actual = predict(predictor, x)[0]
        assert actual.shape == expected.shape
        np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-4 * abs(expected).max())
