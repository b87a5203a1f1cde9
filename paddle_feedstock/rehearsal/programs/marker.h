#pragma once

#include <cstdio>

// An instruction that does nothing. The counter adds up what runs between two of them.
[[gnu::noipa]] static void Mark() { asm volatile("slti zero, zero, 1234"); }

// The first run is not counted: it binds symbols and warms allocators.
template <typename F>
void Count(const char* name, F work) {
  work();
  std::puts(name);
  Mark();
  work();
  Mark();
}
