# Gives the target highway, and HIGHWAY_LICENSE where the text can be found. Only headers are used.

# Debian 13 has this release.
set(OLDEST_HIGHWAY 1.2)
set(HIGHWAY_URL "https://github.com/google/highway/archive/refs/tags/1.4.0.tar.gz"
    CACHE STRING "Where Highway is downloaded from, if none is installed")
set(HIGHWAY_SHA256 "e72241ac9524bb653ae52ced768b508045d4438726a303f10181a38f764a453c"
    CACHE STRING "The hash of that file")

function(is_recent_highway result folder)
  file(READ "${folder}/hwy/base.h" header)
  string(REGEX MATCH "HWY_MAJOR ([0-9]+)\n#define HWY_MINOR ([0-9]+)" _ "${header}")
  if(NOT "${CMAKE_MATCH_1}.${CMAKE_MATCH_2}" VERSION_GREATER_EQUAL OLDEST_HIGHWAY)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_path(HIGHWAY_INCLUDE_DIR hwy/base.h VALIDATOR is_recent_highway NO_CMAKE_FIND_ROOT_PATH)

if(NOT HIGHWAY_INCLUDE_DIR)
  set(archive "${PROJECT_BINARY_DIR}/highway.tar.gz")
  message(STATUS "Downloading ${HIGHWAY_URL}")
  # FetchContent would bury a failure under the output of a sub-build.
  file(DOWNLOAD "${HIGHWAY_URL}" "${archive}" STATUS status INACTIVITY_TIMEOUT 60 TLS_VERIFY ON)
  list(POP_FRONT status failed problem)
  if(NOT failed)
    file(SHA256 "${archive}" hash)
    set(problem "its sha256 is ${hash}, not ${HIGHWAY_SHA256}")
  endif()
  if(failed OR NOT hash STREQUAL HIGHWAY_SHA256)
    message(FATAL_ERROR
      "paddle-kernels found no Highway ${OLDEST_HIGHWAY} or newer, and cannot use ${HIGHWAY_URL}: "
      "${problem}. Unpack a copy of that file, and name its folder in CMAKE_PREFIX_PATH.")
  endif()
  file(ARCHIVE_EXTRACT INPUT "${archive}" DESTINATION "${PROJECT_BINARY_DIR}/download")
  file(GLOB unpacked "${PROJECT_BINARY_DIR}/download/*")
  set(HIGHWAY_INCLUDE_DIR "${unpacked}" CACHE PATH "The folder that holds hwy/" FORCE)
endif()

find_file(HIGHWAY_LICENSE NAMES LICENSE copyright NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH
          PATHS "${HIGHWAY_INCLUDE_DIR}" "${HIGHWAY_INCLUDE_DIR}/../share/doc/libhwy-dev")

# The folder may hold other headers, even another machine's, so the compiler sees only hwy/.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/highway")
file(CREATE_LINK "${HIGHWAY_INCLUDE_DIR}/hwy" "${PROJECT_BINARY_DIR}/highway/hwy" SYMBOLIC)
add_library(highway INTERFACE)
target_include_directories(highway SYSTEM INTERFACE "${PROJECT_BINARY_DIR}/highway")
