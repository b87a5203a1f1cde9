// Says how wide this RISC-V CPU's vectors are. It links nothing, as it is asked before BLAS loads.
#include <sys/auxv.h>

// Zero if there are none. The draft 0.7.1 refuses these settings, and so gives zero too.
extern "C" [[gnu::visibility("default")]] int paddle_vector_bits() {
  if (!(getauxval(AT_HWCAP) & (1 << ('V' - 'A')))) return 0;
  long bytes;
  asm volatile(
      ".option push\n"
      ".option arch, +v\n"
      "vsetvli %0, zero, e8, m1, ta, ma\n"
      ".option pop"
      : "=r"(bytes));
  return 8 * bytes;
}
