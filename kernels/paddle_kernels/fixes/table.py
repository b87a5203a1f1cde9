"""Every fault of Paddle's that this package cures. PADDLE_FIXES=0 leaves them all as they are.

One fault of OpenBLAS must be cured before numpy is loaded, which is too early for this table. See
openblas.py.
"""

from ..predictor import api, compiled, loaders
from . import graph_indexing, graphs, in_place, indexing, loading, native, scalars
from .fix import Fix

CORE = "paddle.base.libpaddle"

FIXES = (
    Fix(
        "truth_of_a_tensor",
        "bool() of a negative number or of NaN is false.",
        "paddle",
        scalars.convert_to_numbers,
    ),
    Fix(
        "one_element_as_a_number",
        "On numpy 2.4 and later, float(), int() and indexing refuse a tensor of shape [1].",
        "paddle",
        scalars.convert_to_numbers,
        upstream="Pull requests 77010 and 77013 fix it, after 3.3.1.",
    ),
    Fix(
        "values_of_every_type",
        "float() of a float8 and tolist() of a bfloat16 give bits. complex() rounds to float32.",
        "paddle",
        scalars.convert_to_numbers,
    ),
    Fix(
        "double_operands",
        "A float64 tensor times 0.1j, or in a static graph times 0.1, has float32's precision.",
        "paddle",
        scalars.keep_double_operands,
    ),
    Fix(
        "arrays_as_numbers",
        "On numpy 2.4 and later, an array of one element crashes as a floating-point argument.",
        CORE,
        scalars.accept_arrays,
    ),
    Fix(
        "double_powers",
        "A power of a float64 or complex128 tensor rounds its exponent to float32.",
        # The fast paths are in place by then, so that this stands in front of them.
        "paddle",
        native.installer("double_powers"),
    ),
    Fix(
        "float16_underflow",
        "Numbers from about 1e-27 to 1e-23 become a float16 of up to 6e-5, and not zero.",
        CORE,
        native.installer("float16_underflow"),
    ),
    Fix(
        "views_after_a_change_of_type",
        "An in-place operator that changes a tensor's type turns its views into garbage.",
        "paddle._C_ops",
        in_place.spare_views,
        upstream="Issue 72654 reports it for cast_.",
    ),
    Fix(
        "reading_by_lists",
        "With a view, a negative step or None, a list or a mask reads other elements, or crashes.",
        "paddle",
        indexing.split_awkward_indices,
    ),
    Fix(
        "writing_by_lists",
        "With a view, a negative step or None, a list or a mask writes to other memory.",
        "paddle",
        indexing.split_awkward_indices,
    ),
    Fix(
        "indexing_in_graphs",
        "In a static graph, a list after None, or a mask of several axes, picks other elements.",
        "paddle.base.variable_index",
        graph_indexing.count_axes_right,
    ),
    Fix(
        "assigned_values",
        "Assignment rounds large integers, and garbles a value that overlaps its target.",
        "paddle",
        indexing.split_awkward_indices,
    ),
    Fix(
        "indices_out_of_range",
        "Index lists and index_put are not checked, and so read and write outside the tensor.",
        CORE,
        native.installer("index_range"),
    ),
    Fix(
        "long_sums",
        "Long float32 sums, means and norms, and the gradients of biases, are off by up to 4%.",
        CORE,
        native.installer("long_sums"),
    ),
    Fix(
        "very_long_sums",
        "So are the sums inside cumsum, var, dot, pooling, normalization, losses and gradients.",
        # The fast paths are in place by then, so that this stands in front of them.
        "paddle",
        native.installer("very_long_sums"),
    ),
    Fix(
        "softmax_cut_off",
        "softmax, log_softmax and cross_entropy see no logit as more than 64 below the largest.",
        CORE,
        native.installer("softmax"),
    ),
    Fix(
        "integer_products",
        "matmul rounds integers to float32. If batch axes broadcast, it may also hang or crash.",
        CORE,
        native.installer("integer_products"),
    ),
    Fix(
        "mixed_products",
        "`integers @ floats` truncates the floats, and `int32 @ int64` overflows.",
        "paddle",
        scalars.promote_in_products,
    ),
    Fix(
        "non_finite_matrices",
        "Given NaN or infinity, svd, eig, eigh and lstsq may end the process or never return.",
        CORE,
        native.installer("non_finite_matrices"),
    ),
    Fix(
        "exported_constant",
        "An exported graph that ends in `x + 1` returns x.",
        "paddle.static.pir_io",
        graphs.keep_added_constants,
    ),
    Fix(
        "graphs_after_fork",
        "A static graph that has run hangs in a forked child.",
        "paddle.base",
        graphs.run_on_the_calling_thread,
    ),
    Fix(
        "translating_from_any_path",
        "to_static crashes if the path of the environment is not ASCII.",
        "paddle.jit.sot.opcode_translator.skip_files",
        graphs.translate_from_any_path,
    ),
    Fix(
        "little_shared_memory",
        "A DataLoader's worker dies when /dev/shm is full. A container's has only 64 MB.",
        "paddle.incubate.multiprocessing.reductions",
        loading.spare_full_shared_memory,
        upstream="PaddleOCR's issue 9391 reports it.",
    ),
    Fix(
        "generated_batches",
        "DataLoader.from_generator's worker overflows /dev/shm, and can lose its last batches.",
        "paddle.base.reader",
        loading.pipe_generated_batches,
    ),
    Fix(
        "threads_at_one_predictor",
        "Threads that use one predictor at the same time get each other's answers.",
        CORE,
        api.install,
        upstream="Issue 56524 and PaddleOCR's issue 18268 report it.",
    ),
    Fix(
        "handle_outlives_predictor",
        "A handle points into its predictor after that is freed.",
        CORE,
        api.install,
        upstream="FastDeploy's issue 2170 reports it.",
    ),
    Fix(
        "freeing_a_clone",
        "Freeing one clone of a .pdmodel frees the parameters of all.",
        CORE,
        api.install,
    ),
    Fix(
        "clone_of_a_translated_model",
        "A .pdmodel with enable_new_ir cannot be cloned.",
        CORE,
        api.install,
    ),
    Fix(
        "lent_tensors",
        "A predictor reads a strided view in the wrong order, and overwrites what it was lent.",
        CORE,
        api.install,
    ),
    Fix(
        "same_output_twice",
        "Of two outputs of a JSON model that have the same value, one cannot be read.",
        CORE,
        api.install,
    ),
    Fix(
        "json_in_a_buffer",
        "A JSON model in Config.set_model_buffer, or under another ending, crashes.",
        CORE,
        api.install,
    ),
    Fix(
        "saved_as_untrainable",
        "A model that was saved with trainable=False crashes a predictor.",
        CORE,
        api.install,
    ),
    Fix(
        "memory_optim_with_json",
        "A JSON model does not load after Config.enable_memory_optim.",
        CORE,
        api.install,
    ),
    Fix(
        "shared_weights_in_a_pdmodel",
        "Folding a scale or a batch norm into a weight changes it for its other readers too.",
        CORE,
        api.install,
    ),
    Fix(
        "translated_reduction",
        "With enable_new_ir, a .pdmodel's sum or maximum over all axes takes only the first.",
        CORE,
        api.install,
    ),
    Fix(
        "onednn_in_float32",
        "oneDNN, which is on by default, silently gets some models wrong and fails on others.",
        CORE,
        api.install,
    ),
    Fix(
        "onednn_in_low_precision",
        "oneDNN's int8 and bfloat16 have those faults too, and int8 overflows without VNNI.",
        CORE,
        api.install,
    ),
    Fix(
        "damaged_files_in_a_predictor",
        "Parameters that are cut short give wrong numbers, and a damaged model crashes.",
        CORE,
        api.install,
    ),
    Fix(
        "damaged_files_in_jit_load",
        "The same holds for paddle.jit.load.",
        "paddle.jit.api",
        loaders.fix_jit_load,
    ),
    Fix(
        "damaged_files_in_load_inference_model",
        "The same holds for paddle.static.load_inference_model.",
        "paddle.static.io",
        loaders.fix_static_io,
    ),
    Fix(
        "damaged_files_in_other_loaders",
        "The same holds for paddle.load and load_vars. Paddle 3.2 also refuses models from 3.3.",
        CORE,
        loaders.fix_core,
    ),
    Fix(
        "float64_attributes_in_paddle2onnx",
        "paddle2onnx 2.1 crashes on a resize by a factor, whose attribute is float64 in 3.3.",
        "paddle2onnx.paddle2onnx_cpp2py_export",
        loaders.fix_onnx_export,
        releases=("3.3.1",),
    ),
    Fix(
        "run_stops_other_threads",
        "A predictor keeps the GIL while it runs.",
        CORE,
        compiled.fix_runs,
        upstream="PaddleOCR's issue 10433 reports it.",
    ),
    Fix(
        "threads_after_a_predictor",
        "A predictor leaves MKL, OpenMP or OpenBLAS on one thread for the rest of the process.",
        CORE,
        compiled.fix_runs,
    ),
    Fix(
        "collector_thread",
        "Each executor frees tensors on a thread of its own, so a forked child can hang.",
        CORE,
        compiled.installer("collector"),
    ),
    Fix(
        "start_value_of_a_loop",
        "A static graph frees a loop's start value, even if it is read again after the loop.",
        CORE,
        compiled.installer("loops"),
    ),
    Fix(
        "value_that_passes_through_a_branch",
        "A static graph overwrites a value that a branch or an idle loop has passed on.",
        CORE,
        compiled.installer("overwriting"),
    ),
    Fix(
        "float_times_integer_matrix",
        "A static graph multiplies two matrices in the second one's type, even a narrower one.",
        CORE,
        compiled.installer("mixed_products"),
    ),
)
