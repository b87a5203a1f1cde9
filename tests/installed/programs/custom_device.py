"""Compute on the device of toy_device.cc, which CUSTOM_DEVICE_ROOT holds."""

import ctypes
import os

import paddle

assert paddle.device.get_all_custom_device_type() == ["toy"]
paddle.set_device("toy")
result = paddle.abs(paddle.to_tensor([-1.5, 2.0]))
assert result.place.custom_device_type() == "toy"
assert result.tolist() == [1.5, 2]
plugin = ctypes.CDLL(f"{os.environ['CUSTOM_DEVICE_ROOT']}/libtoy.so")
assert ctypes.c_int.in_dll(plugin, "toy_kernel_calls").value == 1
print("done")
