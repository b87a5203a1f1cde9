"""Makes the traces that replay.h runs, and judges its results. It runs in a Python with numpy."""
