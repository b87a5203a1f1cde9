"""forking.py COUNT: fork straight after each kind of work, and repeat that work in the child."""

import os
import signal
import sys
import tempfile
import threading

import numpy as np
import paddle
from small_models import Saved, answer, image


def eager():
    return model.layer(paddle.to_tensor(image(1))).numpy()


def loaded():
    return layer(paddle.to_tensor(image(1))).numpy()


def static():
    with paddle.base.framework._dygraph_guard(None):
        executor = paddle.static.Executor()
        # A new executor starts its threads, if it has any, in its first runs.
        for _ in range(2):
            (result,) = executor.run(program, feed={"x": image(1)}, fetch_list=outputs)
    return result


def predicted():
    return answer(predictor, 1)


def cloned():
    return answer(predictor.clone(), 1)


def serve_meanwhile(clone):
    while True:
        answer(clone, 2)


with tempfile.TemporaryDirectory() as folder:
    model = Saved(folder)
    layer, config = paddle.jit.load(f"{folder}/model"), model.config()
    layer.eval()
    with paddle.base.framework._dygraph_guard(None):
        program, _, outputs = paddle.static.load_inference_model(
            f"{folder}/model", paddle.static.Executor()
        )
    config.set_cpu_math_library_num_threads(2)
    predictor, expected = paddle.inference.create_predictor(config), eager()
    # It is also still running when the process exits.
    threading.Thread(target=serve_meanwhile, args=[predictor.clone()], daemon=True).start()
    kinds = (eager, loaded, static, predicted, cloned)
    for index in range(int(sys.argv[1])):
        work = kinds[index % len(kinds)]
        work()
        if not (child := os.fork()):
            signal.alarm(60)
            os._exit(not np.allclose(work(), expected, atol=1e-4))
        status = os.waitpid(child, 0)[1]
        assert status == 0, f"fork {index}, after {work.__name__}, ended with status {status}"
print("done")
