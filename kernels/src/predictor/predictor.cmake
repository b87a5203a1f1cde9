# A library of its own, because it stays on when the kernels are off or the CPU cannot run them.
add_library(paddle_threads SHARED "${CMAKE_CURRENT_LIST_DIR}/threads.cc")
target_link_libraries(paddle_threads PRIVATE paddle_headers ${PADDLE_LIBRARIES} ${CMAKE_DL_LIBS})
set_target_properties(paddle_threads PROPERTIES SKIP_BUILD_RPATH ON)
install(TARGETS paddle_threads LIBRARY DESTINATION paddle_kernels)
