# Sets MACHINE, and refuses a compiler that cannot build the loops.

# The compiler knows its target, whether or not CMake was told of a cross build.
separate_arguments(compiler_words UNIX_COMMAND "${CMAKE_CXX_COMPILER_ARG1}")
execute_process(COMMAND "${CMAKE_CXX_COMPILER}" ${compiler_words} -dumpmachine
                OUTPUT_VARIABLE triplet OUTPUT_STRIP_TRAILING_WHITESPACE)
string(REGEX MATCH "^[^-]+" MACHINE "${triplet}")

set(oldest_gcc ${OLDEST_GCC})
if(NOT triplet MATCHES "^(x86_64|aarch64|riscv64)-.*linux")
  message(FATAL_ERROR "paddle-kernels needs Linux on x86-64, aarch64 or riscv64, not ${triplet}.")
elseif(MACHINE STREQUAL "riscv64" AND PADDLE_KERNELS_VECTORS)
  set(oldest_gcc ${OLDEST_GCC_FOR_RVV})
endif()

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU" OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS oldest_gcc)
  message(FATAL_ERROR
    "paddle-kernels needs GCC ${oldest_gcc} or newer on ${MACHINE}, but ${CMAKE_CXX_COMPILER} is "
    "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}. "
    "Install the package g++-${oldest_gcc}, and leave CXX unset.")
endif()
