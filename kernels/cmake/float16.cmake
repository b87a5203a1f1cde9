# Sets HAVE_FLOAT16 if the compiler and Highway have vectors of float16 under float16_option, and
# FLOAT16_HEADERS, a folder to search before Highway's own.

# Up to 1.4, Highway allows RVV's float16 only with clang. GCC has had it since 14, so the loops get
# a copy of one header without that condition.
set(FLOAT16_HEADERS "${PROJECT_BINARY_DIR}/highway-float16")
file(READ "${HIGHWAY_INCLUDE_DIR}/hwy/base.h" header)
string(REPLACE "defined(__riscv_zvfh) && HWY_COMPILER_CLANG >= 1600" "defined(__riscv_zvfh)"
       header "${header}")
file(WRITE "${FLOAT16_HEADERS}/base.new" "${header}")
file(MAKE_DIRECTORY "${FLOAT16_HEADERS}/hwy")
file(COPY_FILE "${FLOAT16_HEADERS}/base.new" "${FLOAT16_HEADERS}/hwy/base.h" ONLY_IF_DIFFERENT)

include(CheckCXXSourceCompiles)
block()
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
  set(CMAKE_REQUIRED_FLAGS "${float16_option} -DHWY_COMPILE_ONLY_STATIC")
  set(CMAKE_REQUIRED_INCLUDES "${FLOAT16_HEADERS}" "${PROJECT_BINARY_DIR}/highway")
  check_cxx_source_compiles("#include <hwy/highway.h>\nstatic_assert(HWY_HAVE_FLOAT16);"
                            HAVE_FLOAT16)
endblock()
