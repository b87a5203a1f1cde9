cmake_minimum_required(VERSION 3.25)
include(cmake/find_compiler.cmake)
project(paddle_kernels LANGUAGES CXX)

option(PADDLE_KERNELS_WITH_PADDLE "Build the library itself, and not only its Paddle-free parts" ON)
option(PADDLE_KERNELS_VECTORS "Build the loops for vector instructions" ON)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# -O3 makes the loops larger, and no faster.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
if(NOT DEFINED CACHE{CMAKE_BUILD_TYPE} OR CMAKE_BUILD_TYPE STREQUAL "")
  set(CMAKE_BUILD_TYPE Release)
endif()
add_compile_options("-ffile-prefix-map=${PROJECT_SOURCE_DIR}=kernels"
                    "-ffile-prefix-map=${PROJECT_BINARY_DIR}=build")

include(cmake/compiler.cmake)
if(PADDLE_KERNELS_WITH_PADDLE)
  include(cmake/paddle.cmake)
endif()
include(cmake/highway.cmake)

include(src/loops/loops.cmake)

if(PADDLE_KERNELS_WITH_PADDLE)
  add_library(wrappers OBJECT src/wrappers/install.cc)
  target_link_libraries(wrappers PRIVATE paddle_headers)

  add_library(paddle_kernels SHARED src/vlen.cc)
  target_link_libraries(paddle_kernels PRIVATE wrappers loops paddle_headers ${PADDLE_LIBRARIES})
  # Paddle's libraries are loaded already, so no path to them is recorded.
  set_target_properties(paddle_kernels PROPERTIES SKIP_BUILD_RPATH ON)

  include(src/fixes/fixes.cmake)
  include(src/predictor/predictor.cmake)

  install(TARGETS paddle_kernels LIBRARY DESTINATION paddle_kernels)
  install(FILES "${PROJECT_BINARY_DIR}/built_for.json" DESTINATION paddle_kernels)
  if(HIGHWAY_LICENSE)
    install(FILES "${HIGHWAY_LICENSE}" DESTINATION paddle_kernels RENAME LICENSE.Highway)
  endif()
  install(FILES paddle_kernels.pth DESTINATION .)
endif()

include(src/engine/engine.cmake)
include(tests/programs.cmake)
