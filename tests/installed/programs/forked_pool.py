"""Run each kind of static graph here and then in a forked pool, as a web server's workers do."""

import multiprocessing
import time

import numpy as np
import paddle

ONES = np.ones((1, 4), "float32")
layer = paddle.nn.Sequential(paddle.nn.Linear(4, 4), paddle.nn.Tanh())
expected = layer(paddle.to_tensor(ONES)).numpy()
paddle.jit.save(layer, "./model", [paddle.static.InputSpec([1, 4])])


def check():
    np.testing.assert_allclose(np.array(model(ONES)), expected, rtol=1e-5)


def check_here_and_in_a_pool():
    check()
    check()
    # Leaving the block ends the worker with SIGTERM.
    with multiprocessing.get_context("fork").Pool(1) as pool:
        pool.apply_async(check).get(60)
        pool.apply_async(time.sleep, [60])
        time.sleep(0.2)


def execute(inputs):
    return executor.run(program, feed={name: inputs}, fetch_list=outputs)[0]


model = paddle.jit.load("./model")
check_here_and_in_a_pool()
model = paddle.jit.to_static(layer, full_graph=True)
check_here_and_in_a_pool()

paddle.enable_static()
executor = paddle.static.Executor()
program, (name,), outputs = paddle.static.load_inference_model("./model", executor)
model = execute
check_here_and_in_a_pool()
print("done")
