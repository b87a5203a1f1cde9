// Tells the report how wide the vectors of a RISC-V core are.
#include <string_view>

#include "loops.h"

// In bits, for the core that runs this call. It is 0 unless the loops use RVV.
extern "C" __attribute__((visibility("default"))) int paddle_kernels_vlen() {
  long bytes = 0;
#if defined(__riscv)
  const paddle_kernels::Loops* loops = paddle_kernels::UsableLoops();
  // This register is vlenb. Reading it is an illegal instruction on other cores.
  if (loops && std::string_view(loops->target) == "RVV 1.0") {
    asm volatile("csrr %0, 0xc22" : "=r"(bytes));
  }
#endif
  return 8 * bytes;
}
