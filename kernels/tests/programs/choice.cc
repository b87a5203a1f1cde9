// Prints the vector target that the library chooses, or why it chooses none.
//   choice               on this CPU and kernel
//   choice no-hwprobe    as on Linux 6.1, which lacks that system call
//   choice hwprobe-no-v  as on a kernel that sets HWCAP's V, and knows that it is not RVV 1.0
// With a second word, it prints instead whether float16 can run.
#include <cerrno>
#include <cstdio>
#include <string_view>

#include "loops.h"

static std::string_view kernel;

extern "C" long __real_syscall(long, long, long, long, long, long);
extern "C" long __wrap_syscall(long number, long a, long b, long c, long d, long e) {
  if (kernel == "no-hwprobe") return errno = ENOSYS, -1;
  return kernel == "hwprobe-no-v" ? 0 : __real_syscall(number, a, b, c, d, e);
}

int main(int count, char** arguments) {
  using namespace paddle_kernels;
  if (count > 1) kernel = arguments[1];
  if (count > 2) return std::puts(UsableFloat16Loops() ? "float16" : WhyNoFloat16()) < 0;
  std::puts(UsableLoops() ? UsableLoops()->target : WhyNoLoops());
}
