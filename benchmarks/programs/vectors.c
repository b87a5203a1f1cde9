// Preloaded under the qemu that counts. It runs RVV 1.0, but is too old to report that.
#include <sys/auxv.h>

unsigned long __getauxval(unsigned long type);

unsigned long getauxval(unsigned long type) {
  return __getauxval(type) | (type == AT_HWCAP ? 1 << ('V' - 'A') : 0);
}
