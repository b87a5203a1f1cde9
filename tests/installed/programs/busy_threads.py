"""Print how many threads each kind of work keeps busy, on the main thread and on another."""

import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import paddle
from paddle import inference


def ticks():
    """The CPU time of each thread, in user and kernel mode."""
    rows = {task.name: (task / "stat").read_text() for task in Path("/proc/self/task").iterdir()}
    return {name: sum(map(int, row.split(")")[-1].split()[11:13])) for name, row in rows.items()}


def busy_threads(work):
    work()
    before, used = ticks(), {}
    while used.get(str(threading.get_native_id()), 0) < 30:
        work()
        used = {name: count - before.get(name, 0) for name, count in ticks().items()}
    return sum(count >= 3 for count in used.values())


image, matrix = paddle.rand([1, 32, 200, 200]), paddle.rand([400, 400])
paddle.jit.save(paddle.nn.Conv2D(32, 32, 5), "model", [paddle.static.InputSpec(image.shape)])
config = inference.Config(".", "model")
config.set_cpu_math_library_num_threads(10)
predictor = inference.create_predictor(config)
# OpenBLAS goes last, because its threads spin for a while after their work.
works = {"predictor": lambda: predictor.run([image]), "svd": lambda: paddle.linalg.svd(matrix)}
with ThreadPoolExecutor(1) as other:
    for name, work in works.items():
        print(f"{name}: {busy_threads(work)} and {other.submit(busy_threads, work).result()}")
print("done")
