# The wheel has no headers for most of the functions that these change, so they go by symbol.
target_sources(paddle_fixes PRIVATE src/predictor/executor.cc src/predictor/runs.cc
                                    src/predictor/tensors.cc)
