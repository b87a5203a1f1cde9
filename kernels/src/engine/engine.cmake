# The engine, which needs no Paddle, and the operator that puts it into Paddle.

find_package(Threads REQUIRED)
add_library(engine STATIC src/engine/arena.cc src/engine/eager.cc src/engine/plan.cc
                          src/engine/pool.cc src/engine/stretch.cc)
target_link_libraries(engine PUBLIC loops Threads::Threads)
# Folded weights and sample positions then round in the same way on every machine.
target_compile_options(engine PRIVATE -ffp-contract=off)

if(PADDLE_KERNELS_WITH_PADDLE)
  add_library(operator OBJECT src/operator/operator.cc src/operator/registry.cc)
  target_link_libraries(operator PRIVATE paddle_headers)
  target_link_libraries(paddle_kernels PRIVATE operator engine)
endif()
