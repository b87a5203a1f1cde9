"""A script as people write them for Python 3.13, under the default start method of 3.14."""

import multiprocessing
import tempfile

import numpy as np
import paddle

multiprocessing.context._default_context._default_context = multiprocessing.get_context(
    "forkserver"
)
multiprocessing.get_all_start_methods = lambda: ["forkserver", "fork", "spawn"]
assert multiprocessing.get_start_method() == "forkserver"
print("started")


class Line(paddle.io.Dataset):
    def __init__(self, file):
        self.file = file

    def __len__(self):
        return 16

    def __getitem__(self, index):
        return np.float32([index / 16]), np.float32([index / 8])


def train(loader):
    layer = paddle.nn.Linear(1, 1)
    optimizer = paddle.optimizer.SGD(0.7, parameters=layer.parameters())
    for _ in range(6):
        for x, y in loader():
            paddle.nn.functional.mse_loss(layer(x), y).backward()
            optimizer.step()
            optimizer.clear_grad()
    assert abs(layer.weight.item() - 2) < 0.3, layer.weight


paddle.seed(0)
with tempfile.TemporaryFile() as file:
    options = {
        "batch_sampler": [[5 * index % 16 for index in range(i, i + 4)] for i in range(0, 16, 4)],
        "collate_fn": lambda rows: [np.stack(column) for column in zip(*rows, strict=True)],
        "worker_init_fn": lambda number: None,
    }
    train(paddle.io.DataLoader(Line(file), num_workers=2, **options))


# The older loader loses batches if its worker ends first, so this worker waits for the reader.
has_read = multiprocessing.get_context("fork").Event()


def one_batch():
    yield [np.float32([[1], [2]])]
    has_read.wait()


older = paddle.base.io.DataLoader.from_generator(
    capacity=4, return_list=True, use_multiprocess=True
)
for (batch,) in older.set_batch_generator(one_batch, paddle.CPUPlace()):
    assert batch.tolist() == [[1], [2]]
    has_read.set()
assert has_read.is_set()
print("done")
