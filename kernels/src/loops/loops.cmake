# The target loops: all that loops.h declares.

add_library(loops STATIC src/cpu.cc)
target_include_directories(loops PUBLIC src)
target_compile_definitions(loops PRIVATE WITH_VECTORS=$<BOOL:${PADDLE_KERNELS_VECTORS}>)

# Compiles the loops for one instruction set, as the constant `table`. src/cpu.cc chooses among the
# tables, and checks at run time for the extensions that the options here turn on.
function(add_loops name source table)
  add_library(${name} OBJECT src/loops/${source})
  target_link_libraries(${name} PRIVATE highway)
  target_compile_definitions(${name} PRIVATE TABLE=${table} HWY_DISABLE_PCLMUL_AES)
  # The loops round each step where their source says so, and need nothing of the C++ runtime.
  target_compile_options(${name} PRIVATE -ffp-contract=off -fno-math-errno -fno-exceptions ${ARGN})
  target_sources(loops PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()

# GCC's early scheduling keeps more values alive than there are registers. It is off on x86-64.
if(MACHINE STREQUAL "riscv64")
  add_loops(scalar_loops table.cc kScalarLoops -DHWY_COMPILE_ONLY_SCALAR -fno-schedule-insns)
  # This is GCC 14's only tuning that knows how long vector instructions take. It also assumes fast
  # misaligned loads, which many boards lack.
  set(vector_options -march=rv64gcv -mtune=generic-ooo -mstrict-align -fno-schedule-insns)
  set(float16_option -march=rv64gcv_zfh_zvfh)
elseif(MACHINE STREQUAL "aarch64")
  # Otherwise all of an epilogue's steps wait for one register, which stalls an in-order core.
  set(vector_options -fno-schedule-insns -frename-registers)
  set(float16_option -march=armv8.2-a+fp16)
else()
  set(vector_options -march=x86-64-v3)
endif()
if(PADDLE_KERNELS_VECTORS)
  add_loops(vector_loops table.cc kVectorLoops -DHWY_COMPILE_ONLY_STATIC ${vector_options})
  if(MACHINE STREQUAL "x86_64")
    add_loops(avx512_loops table.cc kAvx512Loops -DHWY_COMPILE_ONLY_STATIC -march=x86-64-v4)
  endif()
endif()

if(PADDLE_KERNELS_VECTORS AND float16_option)
  include(cmake/float16.cmake)
endif()
if(FLOAT16_HEADERS AND HAVE_FLOAT16)
  add_loops(float16_loops float16_table.cc kFloat16Loops -DHWY_COMPILE_ONLY_STATIC
            ${vector_options} ${float16_option})
  target_include_directories(float16_loops SYSTEM BEFORE PRIVATE "${FLOAT16_HEADERS}")
  target_compile_definitions(loops PRIVATE WITH_FLOAT16)
endif()
