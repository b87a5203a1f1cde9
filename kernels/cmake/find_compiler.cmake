# Chooses a GCC that is new enough, unless the user has named a compiler. Ubuntu 24.04's default is
# too old for riscv64, but g++-14 can be installed beside it. This must run before project().

# GCC 14 is the first with all of RVV 1.0's intrinsics.
set(OLDEST_GCC 12)
set(OLDEST_GCC_FOR_RVV 14)

if(CMAKE_CXX_COMPILER OR CMAKE_TOOLCHAIN_FILE OR NOT "$ENV{CXX}" STREQUAL "")
  return()
endif()

# If none will do, CMake takes its default, and compiler.cmake says what to install.
foreach(program g++ g++-14 g++-15 g++-13 g++-12)
  execute_process(COMMAND ${program} -dumpfullversion OUTPUT_VARIABLE version ERROR_QUIET)
  execute_process(COMMAND ${program} -dumpmachine OUTPUT_VARIABLE triplet ERROR_QUIET)
  if(version VERSION_GREATER_EQUAL OLDEST_GCC_FOR_RVV
     OR (version VERSION_GREATER_EQUAL OLDEST_GCC AND NOT triplet MATCHES "^riscv64"))
    set(ENV{CXX} ${program})
    break()
  endif()
endforeach()
