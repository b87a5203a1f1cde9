"""Vector kernels and a fused inference engine for PaddlePaddle. `import paddle` starts them."""

# Every Python in the environment imports this file as it starts, so it must import nothing.
