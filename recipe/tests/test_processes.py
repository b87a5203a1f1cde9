"""Paddle works in the processes that it starts.

The official wheel fails each of these tests, except those named `test_still_`.
"""

import multiprocessing
import threading

import numpy as np
import paddle
import pytest
import threadpoolctl


class Computed(paddle.io.Dataset):
    """Four items, each from a function. Its lock cannot be pickled, like an open file."""

    def __init__(self, function):
        self.function, self.lock = function, threading.Lock()

    def __len__(self):
        return 4

    def __getitem__(self, index):
        return np.array(self.function(index))


def load(function, **options):
    loader = paddle.io.DataLoader(Computed(function), batch_size=2, num_workers=2, **options)
    return [batch.tolist() for batch in loader]


@pytest.fixture
def forkserver_by_default(monkeypatch):
    """Give an older Python the default of Python 3.14."""
    chooser = multiprocessing.context._default_context
    monkeypatch.setattr(chooser, "_default_context", multiprocessing.get_context("forkserver"))
    monkeypatch.setattr(chooser, "_actual_context", None)
    methods = ["forkserver", "fork", "spawn"]
    monkeypatch.setattr(multiprocessing, "get_all_start_methods", lambda: methods)


def test_a_data_loader_takes_what_cannot_be_pickled(forkserver_by_default):
    # Libraries such as tqdm do this, after which the default looks like a choice.
    multiprocessing.RLock()
    batches = load(lambda index: index, collate_fn=lambda items: np.stack(items) * 10)
    assert batches == [[0, 10], [20, 30]]


def test_a_reader_takes_what_cannot_be_pickled(forkserver_by_default):
    readers = [lambda: iter([[1]]), lambda: iter([[2]])]
    assert sorted(paddle.reader.multiprocess_reader(readers, use_pipe=False)()) == [[1], [2]]


def most_threads(_):
    # Netlib's BLAS has no threads, so there may be no library to ask.
    return max((library["num_threads"] for library in threadpoolctl.threadpool_info()), default=1)


@pytest.fixture
def two_threads(monkeypatch):
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        monkeypatch.delenv(name, raising=False)
    with threadpoolctl.threadpool_limits(2):
        yield


def test_data_loader_workers_use_one_thread(two_threads):
    before = most_threads(0)
    assert load(most_threads) == [[1, 1], [1, 1]]
    assert most_threads(0) == before


def test_still_gives_workers_the_threads_that_the_user_chose(two_threads, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    assert load(most_threads) == [[most_threads(0)] * 2] * 2
