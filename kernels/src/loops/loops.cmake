# The target loops: all that loops.h declares.

add_library(loops STATIC src/cpu.cc)
target_include_directories(loops PUBLIC src)
target_compile_definitions(loops PRIVATE WITH_VECTORS=$<BOOL:${PADDLE_KERNELS_VECTORS}>)

# Compiles the loops for one instruction set, as the constant `table`. src/cpu.cc chooses among the
# tables, and checks at run time for the extensions that the options here turn on.
function(add_loops name table)
  add_library(${name} OBJECT src/loops/table.cc)
  target_link_libraries(${name} PRIVATE highway)
  target_compile_definitions(${name} PRIVATE TABLE=${table} HWY_DISABLE_PCLMUL_AES)
  # The loops round each step where their source says so, and need nothing of the C++ runtime.
  target_compile_options(${name} PRIVATE -ffp-contract=off -fno-math-errno -fno-exceptions ${ARGN})
  target_sources(loops PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()

# GCC's early scheduling keeps more values alive than there are registers. It is off on x86-64.
if(MACHINE STREQUAL "riscv64")
  add_loops(scalar_loops kScalarLoops -DHWY_COMPILE_ONLY_SCALAR -fno-schedule-insns)
  # This is GCC 14's only tuning that knows how long vector instructions take. It also assumes fast
  # misaligned loads, which many boards lack.
  set(vector_options -march=rv64gcv -mtune=generic-ooo -mstrict-align -fno-schedule-insns)
elseif(MACHINE STREQUAL "aarch64")
  set(vector_options -fno-schedule-insns)
else()
  set(vector_options -march=x86-64-v3)
endif()
if(PADDLE_KERNELS_VECTORS)
  add_loops(vector_loops kVectorLoops -DHWY_COMPILE_ONLY_STATIC ${vector_options})
  if(MACHINE STREQUAL "x86_64")
    add_loops(avx512_loops kAvx512Loops -DHWY_COMPILE_ONLY_STATIC -march=x86-64-v4)
  endif()
endif()
