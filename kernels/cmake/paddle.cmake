# Finds Paddle without importing it, so that a cross build can too.
# Gives the target paddle_headers, PADDLE_LIBRARIES and built_for.json.

set(PADDLE_PACKAGE "" CACHE PATH "The folder of the paddle package. By default, Python is asked")
set(PADDLE_HEADERS_ONLY OFF CACHE BOOL "Only compile, on the headers that CXXFLAGS finds")
option(PADDLE_ANY_RELEASE "Accept a release of Paddle that the library was not tested with" OFF)
set(known_releases 3.2.2 3.3.1)

add_library(paddle_headers INTERFACE)
# The macro leaves out the parts of Paddle's headers that need its third parties' headers.
target_compile_definitions(paddle_headers INTERFACE "PADDLE_WITH_CUSTOM_KERNEL=")
# Three of Paddle's headers lack this include, which GCC 15 needs.
target_compile_options(paddle_headers INTERFACE "SHELL:-include cstdint")
# Other ports' headers keep x86 code out by this macro.
if(MACHINE STREQUAL "riscv64")
  target_compile_definitions(paddle_headers INTERFACE PADDLE_WITH_RISCV)
endif()
if(PADDLE_HEADERS_ONLY)
  return()
endif()

if(NOT PADDLE_PACKAGE)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c
            "import importlib.util as u; print(u.find_spec('paddle').submodule_search_locations[0])"
    OUTPUT_VARIABLE PADDLE_PACKAGE OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(NOT EXISTS "${PADDLE_PACKAGE}/version/__init__.py")
  message(FATAL_ERROR
    "paddle-kernels is built for the Paddle that is installed, and found none. "
    "Install paddlepaddle first, and give pip the option --no-build-isolation.")
endif()

# library.py compares these with the Paddle that it meets.
file(READ "${PADDLE_PACKAGE}/version/__init__.py" version_file)
set(built_for "{}")
foreach(name full_version commit with_mkl cuda_version)
  string(REGEX MATCH "\n${name} *= '([^']*)'" _ "${version_file}")
  set(${name} "${CMAKE_MATCH_1}")
  string(JSON built_for SET "${built_for}" ${name} "\"${${name}}\"")
endforeach()
file(WRITE "${PROJECT_BINARY_DIR}/built_for.json" "${built_for}\n")

if(version_file MATCHES "\n(cuda|hip|xpu_xre)_version *= '[0-9]")
  message(FATAL_ERROR
    "paddle-kernels needs a CPU build of Paddle, but ${PADDLE_PACKAGE} is built for a GPU or "
    "another device. Install the package paddlepaddle in its place.")
endif()
string(REGEX MATCH "^[0-9]+\\.[0-9]+\\.[0-9]+" release "${full_version}")
if(NOT release IN_LIST known_releases AND NOT PADDLE_ANY_RELEASE)
  list(JOIN known_releases " and " known)
  message(FATAL_ERROR
    "paddle-kernels knows Paddle ${known}, but ${PADDLE_PACKAGE} is ${full_version}. "
    "Install one of those.")
endif()

target_include_directories(paddle_headers SYSTEM INTERFACE "${PADDLE_PACKAGE}/include")
# Paddle's headers quote their own paths in error messages.
target_compile_options(paddle_headers INTERFACE "-ffile-prefix-map=${PADDLE_PACKAGE}=paddle")

# Where auditwheel has copied a library under a new name, Paddle loads the copy.
foreach(name phi_core common)
  file(GLOB copy "${PADDLE_PACKAGE}/../paddlepaddle.libs/lib${name}-*.so")
  if(copy)
    list(APPEND PADDLE_LIBRARIES "${copy}")
  else()
    list(APPEND PADDLE_LIBRARIES "${PADDLE_PACKAGE}/libs/lib${name}.so")
  endif()
endforeach()
