"""neighbours.py LIBRARY...: import and use the libraries in this order, then use each again."""

import os
import re
import sys
from pathlib import Path

import numpy as np

MATRIX = np.random.default_rng(0).random((512, 512), dtype="float32") + 1
PRODUCT = np.einsum("ik,kj", MATRIX, MATRIX)


def use_paddle():
    import paddle

    tensor = paddle.to_tensor(MATRIX)
    np.testing.assert_allclose((tensor / tensor).numpy(), 1, rtol=1e-6)
    np.testing.assert_allclose((tensor @ tensor).numpy(), PRODUCT, rtol=1e-4)
    largest = paddle.linalg.svdvals(tensor[:64, :64])[0].item()
    np.testing.assert_allclose(largest, np.linalg.norm(MATRIX[:64, :64], 2), rtol=1e-4)

    layer = paddle.nn.Conv2D(1, 2, 3)
    paddle.jit.save(layer, "model", [paddle.static.InputSpec([1, 1, 512, 512])])
    predictor = paddle.inference.create_predictor(paddle.inference.Config(".", "model"))
    image = tensor[None, None]
    np.testing.assert_allclose(predictor.run([image])[0], layer(image).numpy(), atol=1e-4)


def use_scipy():
    import scipy.linalg
    import scipy.spatial

    assert scipy.spatial.KDTree(MATRIX[:, :3]).query(MATRIX[7, :3])[1] == 7
    np.testing.assert_allclose(scipy.linalg.blas.sgemm(1, MATRIX, MATRIX), PRODUCT, rtol=1e-4)


def use_sklearn():
    from sklearn.cluster import KMeans

    labels = KMeans(2, random_state=0).fit_predict(np.vstack([MATRIX, MATRIX + 5]))
    assert set(labels[:512]) == {1 - labels[512]} == {1 - label for label in labels[512:]}


def use_torch():
    import torch

    tensor = torch.from_numpy(MATRIX)
    np.testing.assert_allclose((tensor @ tensor).numpy(), PRODUCT, rtol=1e-4)
    np.testing.assert_allclose((tensor / tensor).numpy(), 1, rtol=1e-6)


def use_cv2():
    import cv2

    halved = cv2.resize(MATRIX, (256, 256), interpolation=cv2.INTER_AREA)
    np.testing.assert_allclose(halved, MATRIX.reshape(256, 2, 256, 2).mean((1, 3)), rtol=1e-5)


def loaded(pattern):
    """Resolved paths, since several names lead to one OpenMP runtime."""
    lines = Path("/proc/self/maps").read_text().splitlines()
    return {Path(line[line.index("/") :]) for line in lines if re.search(pattern, line)}


for name in sys.argv[1:] * 2:
    globals()[f"use_{name}"]()

libraries = Path(sys.prefix).resolve() / "lib"
assert loaded(r"/lib[gi]?omp[^/]*$") == {libraries / "libomp.so"}
assert {path.parent for path in loaded(r"/libstdc\+\+")} == {libraries}
if "paddle" in sys.modules:
    assert {path.parent for path in loaded(r"/libtbb")} == {libraries}

import threadpoolctl  # noqa: E402

pools = {
    Path(pool["filepath"]).name: pool["num_threads"] for pool in threadpoolctl.threadpool_info()
}
if "torch" in sys.modules:
    pools["torch"] = sys.modules["torch"].get_num_threads()
assert "OMP_NUM_THREADS" not in os.environ
print("threads:", sorted(pools.items()))
print("done")
