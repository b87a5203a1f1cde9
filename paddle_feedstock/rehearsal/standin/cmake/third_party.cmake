include(ExternalProject)
if(NOT WITH_SETUP_INSTALL)
  execute_process(COMMAND git submodule sync COMMAND_ERROR_IS_FATAL ANY)
endif()
foreach(unfetched WITH_MKL WITH_XBYAK WITH_CRYPTO)
  if(${unfetched})
    message(FATAL_ERROR "${unfetched} needs a third party that is not here.")
  endif()
endforeach()

set(sources "${PADDLE_SOURCE_DIR}/third_party")
ExternalProject_Add(
  extern_glog
  SOURCE_DIR "${sources}/glog"
  PREFIX "${THIRD_PARTY_PATH}/glog"
  PATCH_COMMAND git checkout -- . && git checkout v0.4.0 && git apply "${PADDLE_SOURCE_DIR}/patches/glog.diff"
  CMAKE_ARGS "-DCMAKE_INSTALL_PREFIX=${THIRD_PARTY_PATH}/install/glog"
  LOG_CONFIGURE ON)
add_custom_target(extern_eigen3 COMMAND git fetch --tags WORKING_DIRECTORY "${sources}/eigen3")
add_custom_target(extern_gflags)
include_directories("${THIRD_PARTY_PATH}/install/glog/include" "${sources}/eigen3" "${sources}/gflags")

include(external/lapack)
include(cblas)
message(STATUS "CBLAS_PROVIDER: ${CBLAS_PROVIDER}")

find_package(PythonInterp ${PY_VERSION} REQUIRED)
find_package(PythonLibs ${PY_VERSION} REQUIRED)
add_library(python SHARED IMPORTED GLOBAL)
set_property(TARGET python PROPERTY IMPORTED_LOCATION ${PYTHON_LIBRARIES})
# A module must import, unless a variable already says where it is.
foreach(module pip numpy wheel google.protobuf)
  string(TOUPPER PY_${module} location)
  if(NOT ${location})
    execute_process(COMMAND "${PYTHON_EXECUTABLE}" -c "import ${module}" RESULT_VARIABLE failed ERROR_QUIET)
    if(failed)
      message(FATAL_ERROR "The Python module ${module} does not import.")
    endif()
  endif()
endforeach()
if(NOT EXISTS "${PYTHON_NUMPY_INCLUDE_DIR}/numpy/arrayobject.h")
  message(FATAL_ERROR "No numpy headers in ${PYTHON_NUMPY_INCLUDE_DIR}.")
endif()
# For every target, whether or not it includes them.
include_directories(${PYTHON_INCLUDE_DIR} ${PYTHON_NUMPY_INCLUDE_DIR})

include(external/gloo)
if(WITH_SLEEF)
  add_definitions(-DPADDLE_WITH_SLEEF)
endif()

add_custom_target(third_party ALL)
add_dependencies(third_party extern_glog extern_eigen3 extern_gflags extern_lapack extern_gloo)
