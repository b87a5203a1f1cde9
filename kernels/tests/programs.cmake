# Test programs that need no Paddle. Each is built only when it is asked for by name.

add_executable(test_loops EXCLUDE_FROM_ALL tests/programs/loops.cc)
target_link_libraries(test_loops PRIVATE engine)

add_executable(test_choice EXCLUDE_FROM_ALL tests/programs/choice.cc)
target_link_libraries(test_choice PRIVATE loops)
target_link_options(test_choice PRIVATE LINKER:--wrap=syscall)

add_executable(replay EXCLUDE_FROM_ALL tests/replay/kernels.cc)
target_link_libraries(replay PRIVATE engine)

add_executable(run_subgraph EXCLUDE_FROM_ALL tests/programs/run_subgraph.cc)
target_link_libraries(run_subgraph PRIVATE engine)
