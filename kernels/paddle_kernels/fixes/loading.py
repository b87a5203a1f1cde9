"""Send a worker's batches through its pipe where shared memory would fail."""

import os
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from types import ModuleType
from typing import Any

from .wrapping import Function, replace, wrap


def tensor_from(array: Any) -> Any:
    core = sys.modules["paddle.base.core"]
    tensor = core.DenseTensor()
    tensor.set(array, core.CPUPlace())
    return tensor


class Piped:
    """Is pickled with its values, and arrives as a tensor."""

    def __init__(self, values: Any) -> None:
        self.array = sys.modules["numpy"].array(values)

    def __reduce__(self) -> tuple[Any, ...]:
        return tensor_from, (self.array,)


def spare_full_shared_memory(reductions: ModuleType) -> None:
    paddle = sys.modules["paddle"]

    def reducing(share: Function, tensor: Any) -> Any:
        # Outside a worker, programs rely on sharing: the receiver writes into the sender's tensor.
        if (worker := paddle.io.get_worker_info()) and tensor._numel():
            size = tensor._numel() * paddle.base.core.size_of_dtype(tensor._dtype())
            memory = os.statvfs("/dev/shm")
            # Every worker may be about to take as much, and so may those of a second loader.
            if memory.f_bavail * memory.f_frsize < 2 * worker.num_workers * size:
                return Piped(tensor).__reduce__()
        return share(tensor)

    wrap(reductions, "_reduce_lodtensor", reducing)


def pipe_generated_batches(reader: ModuleType) -> None:
    def send_batches(batches: Callable[[], Iterable[Any]], queue: Any, *_: object) -> None:
        reader.core._set_process_signal_handler()
        # The parent gets the interrupt too, and reports it.
        with suppress(KeyboardInterrupt):
            for batch in batches():
                queue.put([Piped(values) for values in batch])
            queue.put(None)

    replace(reader, "_reader_process_loop", lambda _: send_batches)
