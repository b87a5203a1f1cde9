#pragma once

#include <unistd.h>

#include <cstdio>

// Runs `work` between two calls of getsid, which nothing else here makes. The benchmarks' qemu
// plugin adds up the instructions between them.
template <typename F>
void CountOnce(const char* name, F work) {
  std::puts(name);
  getsid(0);
  work();
  getsid(0);
}

// The first run is not counted: it binds symbols and warms allocators.
template <typename F>
void Count(const char* name, F work) {
  work();
  CountOnce(name, work);
}
