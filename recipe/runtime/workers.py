"""Let the workers of a DataLoader share the machine's cores and its shared memory."""

import os
import shutil

import numpy as np
import paddle
from paddle.base import core

THREAD_CHOICES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def use_one_thread() -> None:
    """Limit BLAS and OpenMP in this process, unless the user has chosen a number of threads."""
    import threadpoolctl

    if not any(os.environ.get(name) for name in THREAD_CHOICES):
        # The variable reaches libraries that load later. threadpoolctl reaches those now loaded.
        os.environ["OMP_NUM_THREADS"] = "1"
        threadpoolctl.threadpool_limits(1)


def must_send_by_pipe(tensor: core.DenseTensor) -> bool:
    """Whether this is a worker, and /dev/shm is too full for its tensor."""
    worker = paddle.io.get_worker_info()
    if worker is None:
        # Other programs rely on sharing: the receiver writes into the sender's tensor.
        return False
    size = tensor._numel() * core.size_of_dtype(tensor._dtype())
    # Every worker may be about to take as much, and so may the workers of a second loader.
    return bool(shutil.disk_usage("/dev/shm").free < 2 * worker.num_workers * size)


def tensor_from(array: np.ndarray) -> core.DenseTensor:
    tensor = core.DenseTensor()
    tensor.set(array, core.CPUPlace())
    return tensor
