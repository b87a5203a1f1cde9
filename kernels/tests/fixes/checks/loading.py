import ctypes
import os
import re
import signal
from pathlib import Path

import numpy as np
import paddle

CLONE_NEWNS, CLONE_NEWUSER = 0x20000, 0x10000000
MEGABYTE = 2**20


def limit_shared_memory():
    """Give this process a /dev/shm of its own, of one megabyte."""
    libc, user, group = ctypes.CDLL(None), os.getuid(), os.getgid()
    assert libc.unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"0 {user} 1")
    Path("/proc/self/gid_map").write_text(f"0 {group} 1")
    assert libc.mount(b"tmpfs", b"/dev/shm", b"tmpfs", 0, b"size=1m") == 0
    signal.alarm(20)


def is_in_shared_memory(tensor):
    maps = re.findall(r"(?m)^(\w+)-(\w+) .* /dev/shm/", Path("/proc/self/maps").read_text())
    return any(int(start, 16) <= tensor.data_ptr() < int(end, 16) for start, end in maps)


def little_shared_memory():
    limit_shared_memory()
    items = [np.full(size, 7, "uint8") for size in (1000, 2 * MEGABYTE)]
    batches = list(paddle.io.DataLoader(items, num_workers=1))
    assert [batch.numpy().sum() for batch in batches] == [7000, 14 * MEGABYTE]
    assert [is_in_shared_memory(batch) for batch in batches] == [True, False]


def generated_batches():
    limit_shared_memory()
    loader = paddle.base.io.DataLoader.from_generator(capacity=2, use_multiprocess=True)
    loader.set_batch_generator(lambda: ([np.full(MEGABYTE, i, "float32")] for i in range(4)))
    for _ in range(2):
        assert [float(batch[-1]) for (batch,) in loader] == [0, 1, 2, 3]
