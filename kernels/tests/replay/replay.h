// Runs a list of operators that traces/ wrote. The including program says how each one is
// computed: kernels.cc uses the library's loops, and functors.cc uses Paddle's own code.
#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <functional>
#include <numeric>
#include <string>
#include <vector>

#include "marker.h"

namespace replay {

[[noreturn]] inline void Fail(const std::string& message) {
  std::fprintf(stderr, "%s\n", message.c_str());
  std::exit(1);
}

struct Array {
  std::vector<int64_t> shape;
  int element_bytes;
  char* data;

  int rank() const { return shape.size(); }
  // A negative axis counts from the end.
  int64_t size(int axis) const { return shape[axis < 0 ? axis + rank() : axis]; }
  int64_t count(int first_axis = 0) const {
    return std::accumulate(shape.begin() + first_axis, shape.end(), 1L, std::multiplies<>());
  }
  int64_t bytes() const { return count() * element_bytes; }
  template <typename T = float>
  T* as() const {
    return reinterpret_cast<T*>(data);
  }
};

struct Operator {
  std::string name;
  Array out;
  std::vector<Array> in;
  std::vector<double> attributes;

  int64_t integer(int place) const { return attributes[place]; }
};

// Computes one operator, or returns false to decline it. Only this call is counted.
using Work = std::function<bool()>;

// The work of a function that never declines.
template <typename F>
Work Always(F function) {
  return [=] { return function(), true; };
}

// Each block ends at a page that cannot be touched, so reading past an array is a crash. The bytes
// before it hold a pattern, which shows a write in front of the array.
class GuardedMemory {
 public:
  char* Allocate(size_t bytes) {
    const size_t usable = (bytes + kMargin + kPage - 1) / kPage * kPage;
    char* start = static_cast<char*>(
        mmap(nullptr, usable + kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (start == MAP_FAILED || mprotect(start + usable, kPage, PROT_NONE)) Fail("out of memory");
    char* data = start + usable - bytes;
    // As a float or a double the pattern is huge, so an output that was left unwritten shows too.
    std::memset(data - kMargin, kPattern, kMargin + bytes);
    blocks_.push_back({start, data, usable + kPage});
    return data;
  }

  void CheckAndRelease(const std::string& writer) {
    for (const Block& block : blocks_) {
      if (std::count(block.data - kMargin, block.data, kPattern) != kMargin) {
        Fail(writer + " wrote in front of an array");
      }
      munmap(block.start, block.length);
    }
    blocks_.clear();
  }

 private:
  static constexpr size_t kPage = 4096, kMargin = 128;
  static constexpr char kPattern = 0x7b;
  struct Block {
    char *start, *data;
    size_t length;
  };
  std::vector<Block> blocks_;
};

template <typename T>
std::vector<T> ReadList(std::istream& stream) {
  size_t length;
  stream >> length;
  std::vector<T> values(length);
  for (T& value : values) stream >> value;
  return values;
}

// Prints each operator's name as it starts, so the last line names the one that crashed.
inline void Replay(const std::string& trace, const std::string& results,
                   Work (*prepare)(const Operator&)) {
  std::ifstream lines(trace + "/operators"), constants(trace + "/constants", std::ios::binary);
  std::ofstream outputs(results, std::ios::binary);
  if (!lines || !constants || !outputs) Fail("cannot read " + trace + " or write " + results);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  GuardedMemory memory;
  std::vector<Array> arrays;
  std::string last_computed;
  bool declined = false, in_place;
  for (Operator op; lines >> op.name >> op.out.element_bytes >> in_place; op = {}) {
    op.out.shape = ReadList<int64_t>(lines);
    for (int number : ReadList<int>(lines)) op.in.push_back(arrays.at(number));
    op.attributes = ReadList<double>(lines);
    if (op.name == "output") {
      outputs.put(declined);
      for (const Array& array : op.in) outputs.write(array.data, array.bytes());
      memory.CheckAndRelease(last_computed);
      arrays.clear();
      declined = false;
      continue;
    }
    op.out.data = op.name == "reshape" ? op.in[0].data : memory.Allocate(op.out.bytes());
    arrays.push_back(op.out);
    if (op.name == "constant") {
      constants.read(op.out.data, op.out.bytes());
    } else if (op.name != "reshape") {
      if (in_place) {
        std::memcpy(op.out.data, op.in[0].data, op.out.bytes());
        op.in[0].data = op.out.data;
      }
      const Work work = prepare(op);
      if (!work) Fail("this program cannot compute " + op.name);
      last_computed = op.name;
      CountOnce(op.name.c_str(), [&] { declined |= !work(); });
    }
  }
}

}  // namespace replay
