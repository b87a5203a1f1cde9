# A library of its own, because it stays on when the kernels are off or the CPU cannot run them.
add_library(paddle_fixes SHARED)
target_link_libraries(paddle_fixes PRIVATE paddle_headers ${PADDLE_LIBRARIES} ${CMAKE_DL_LIBS})
set_target_properties(paddle_fixes PROPERTIES SKIP_BUILD_RPATH ON)
install(TARGETS paddle_fixes LIBRARY DESTINATION paddle_kernels)
target_sources(paddle_fixes PRIVATE src/fixes/install.cc)
