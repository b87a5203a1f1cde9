# The engine, which needs no Paddle, and the operator that puts it into Paddle.

find_package(Threads REQUIRED)
add_library(engine STATIC src/engine/arena.cc src/engine/eager.cc src/engine/fields.cc
                          src/engine/nodes.cc src/engine/plan.cc src/engine/pool.cc
                          src/engine/registry.cc src/engine/subgraph.cc)
target_link_libraries(engine PUBLIC loops Threads::Threads)
# Folded weights and sample positions then round in the same way on every machine.
target_compile_options(engine PRIVATE -ffp-contract=off)

# The same C interface as the full library has, for a machine that has no Paddle.
add_library(engine_library SHARED EXCLUDE_FROM_ALL src/engine/registry.cc)
target_link_libraries(engine_library PRIVATE engine)
set_target_properties(engine_library PROPERTIES OUTPUT_NAME paddle_engine)

if(PADDLE_KERNELS_WITH_PADDLE)
  add_library(operator OBJECT src/operator/operator.cc)
  target_link_libraries(operator PRIVATE paddle_headers)
  target_link_libraries(paddle_kernels PRIVATE operator engine)
endif()
