// The functions that paddle_kernels/fixes/table.py calls.
