include(CheckCXXCompilerFlag)
string(APPEND CMAKE_CXX_FLAGS " -std=c++17")
if(NOT WITH_ARM AND NOT WITH_LOONGARCH)
  string(APPEND CMAKE_CXX_FLAGS " -m64")
endif()

# Probed after -m64, so lost wherever that flag is not understood.
check_cxx_compiler_flag(-fno-omit-frame-pointer HAS_FRAME_POINTER)
if(HAS_FRAME_POINTER)
  string(APPEND CMAKE_CXX_FLAGS " -fno-omit-frame-pointer -Wall -Wextra -Werror")
endif()
