set(lapack "${THIRD_PARTY_PATH}/install/lapack/lib")
set(LAPACK_LIB "${lapack}/liblapack.so.3")
set(BLAS_LIB "${lapack}/libblas.so.3")
set(GFORTRAN_LIB "${lapack}/libgfortran.so.3")
set(GNU_RT_LIB_1 "${lapack}/libquadmath.so.0")

# A file URL that cannot exist stands for a host that cannot be reached.
file(DOWNLOAD "file://${lapack}/lapack-x86_64.tar.gz" "${lapack}/download" STATUS status)
if(NOT status MATCHES "^0;")
  message(FATAL_ERROR "The download of x86-64 LAPACK failed: ${status}")
endif()
add_custom_target(extern_lapack)
