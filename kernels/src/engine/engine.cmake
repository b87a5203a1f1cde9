# The engine, which needs no Paddle, and the operator that puts it into Paddle.

function(add_tiles name)
  add_library(${name} OBJECT src/tiles/table.cc)
  target_link_libraries(${name} PRIVATE highway)
  target_compile_options(${name} PRIVATE ${LOOP_OPTIONS} ${ARGN} -fno-exceptions)
  target_sources(engine PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()

find_package(Threads REQUIRED)
add_library(engine STATIC src/engine/arena.cc src/engine/eager.cc src/engine/plan.cc
                          src/engine/pool.cc src/engine/stretch.cc)
target_link_libraries(engine PUBLIC loops Threads::Threads)
# Folded weights and sample positions then round in the same way on every machine.
target_compile_options(engine PRIVATE -ffp-contract=off)

add_tiles(tiles ${VECTOR_OPTIONS})
if(MACHINE STREQUAL "x86_64")
  add_tiles(avx512_tiles -march=x86-64-v4 -DHWY_DISABLE_PCLMUL_AES)
endif()

if(PADDLE_KERNELS_WITH_PADDLE)
  add_library(operator OBJECT src/operator/operator.cc src/operator/registry.cc)
  target_link_libraries(operator PRIVATE paddle_headers)
  target_link_libraries(paddle_kernels PRIVATE operator engine)
endif()
