"""The predictor's guard is in paddle_kernels.predictor. These are its earlier names."""

from paddle_kernels.predictor import install as guard_predictors
from paddle_kernels.predictor.configuration import make_runnable
from paddle_kernels.predictor.making import origin_of as files_in_use
from paddle_kernels.predictor.model_files import is_json, raw, read_program

__all__ = ["files_in_use", "guard_predictors", "is_json", "make_runnable", "raw", "read_program"]
