"""Build cube.cc, and check the operator and its gradient."""

from pathlib import Path

import paddle
from paddle.utils.cpp_extension import load

module = load("cube", [str(Path(__file__).with_name("cube.cc"))])
x = paddle.to_tensor([1.0, -2.0, 3.0], stop_gradient=False)
y = module.cube(x)
y.sum().backward()
assert y.tolist() == [1, -8, 27]
assert x.grad.tolist() == [3, 12, 27]
print("done")
