// Preloaded under the qemu that counts. It runs RVV 1.0 and Zvfh, but is too old to report them.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <sys/auxv.h>

enum { HWPROBE = 258, V = 1 << 2, ZFH = 1 << 27, ZVFH = 1 << 30 };

unsigned long __getauxval(unsigned long type);

unsigned long getauxval(unsigned long type) {
  return __getauxval(type) | (type == AT_HWCAP ? 1 << ('V' - 'A') : 0);
}

long syscall(long number, long a, long b, long c, long d, long e, long f) {
  if (number != HWPROBE) {
    return ((long (*)(long, ...))dlsym(RTLD_NEXT, "syscall"))(number, a, b, c, d, e, f);
  }
  ((uint64_t*)a)[1] = V | ZFH | ZVFH;
  return 0;
}
