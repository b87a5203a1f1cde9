# A library of its own, because it stays on when the kernels are off or the CPU cannot run them.
add_library(paddle_fixes SHARED)
target_link_libraries(paddle_fixes PRIVATE paddle_headers ${PADDLE_LIBRARIES} ${CMAKE_DL_LIBS})
set_target_properties(paddle_fixes PROPERTIES SKIP_BUILD_RPATH ON)
install(TARGETS paddle_fixes LIBRARY DESTINATION paddle_kernels)
target_sources(paddle_fixes PRIVATE src/fixes/install.cc)
# The scans of the inputs must cost little beside the kernels that they guard.
target_compile_options(paddle_fixes PRIVATE -ftree-vectorize)

if(MACHINE STREQUAL "riscv64")
  add_library(paddle_vector_bits SHARED src/fixes/vector_bits.cc)
  install(TARGETS paddle_vector_bits LIBRARY DESTINATION paddle_kernels)
endif()
