#include <sys/utsname.h>

#include <cstdio>

int main() {
  utsname machine;
  uname(&machine);
  std::printf("#define GENERATED_ON \"%s\"\n", machine.machine);
}
