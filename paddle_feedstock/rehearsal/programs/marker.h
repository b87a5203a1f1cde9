#pragma once

// The instruction counter adds up what runs between two calls of this.
extern "C" [[gnu::noipa]] inline void count_marker() { asm volatile(""); }

// The first run is not counted: it binds symbols and warms allocators.
template <typename F>
void Count(const char* name, F work) {
  work();
  std::puts(name);
  count_marker();
  work();
  count_marker();
}
