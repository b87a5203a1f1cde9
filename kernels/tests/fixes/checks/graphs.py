import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import paddle
from paddle import static

TRANSLATING = """
import paddle
def pick(x):
    return paddle.nn.functional.relu(x)[::-1][[0]] * 2 if x.sum() else x
assert not paddle.__file__.isascii()
assert paddle.jit.to_static(pick)(paddle.to_tensor([-5.0, 2.0])).tolist() == [4]
"""


def exported_constant():
    paddle.enable_static()
    main, executor = static.Program(), static.Executor()
    with static.program_guard(main):
        x = static.data("x", [2], "float32")
        outputs = [x + 1, x * 2, x - 3]
    before = str(main)
    static.save_inference_model("./model", [x], outputs, executor, program=main)
    assert str(main) == before
    program, _, outputs = static.load_inference_model("./model", executor)
    results = executor.run(program, {"x": np.ones(2, "float32")}, outputs)
    assert [result[0] for result in results] == [2, 2, -2]


def runs_in_a_child(run):
    for _ in range(3):
        assert run()
    if (child := os.fork()) == 0:
        signal.alarm(10)
        os._exit(not run())
    return os.waitpid(child, 0)[1] == 0


def graphs_after_fork():
    layer, ones = paddle.nn.Linear(4, 4), paddle.ones([1, 4])
    paddle.jit.save(layer, "./model", [static.InputSpec([1, 4])])
    model = paddle.jit.load("./model")
    assert runs_in_a_child(lambda: paddle.allclose(model(ones), layer(ones), atol=1e-5))

    paddle.enable_static()
    with paddle.pir_utils.OldIrGuard():
        x = static.data("x", [2], "float32")
        y, executor = paddle.nn.functional.relu(x) + x * 2, static.Executor()
        feed = {"x": np.ones(2, "float32")}
        assert runs_in_a_child(lambda: executor.run(feed=feed, fetch_list=[y])[0][0] == 3)


def translating_from_any_path():
    Path("données").mkdir()
    for entry in Path(paddle.__path__[0]).parent.glob("paddle*"):
        if entry.name in ("paddle", "paddlepaddle.libs"):
            Path("données", entry.name).symlink_to(entry)
    Path("données/main.py").write_text(TRANSLATING)
    subprocess.run([sys.executable, "données/main.py"], check=True)
