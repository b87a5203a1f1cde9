// Reads a stretch as paddle_kernels/engine/stretch.py writes it, in words of eight bytes.
#pragma once

#include <cstring>
#include <string_view>
#include <vector>

#include "../tiles.h"
#include "shape.h"

namespace paddle_kernels::engine {

// These point into the bytes that are being read.
struct Floats {
  const float* data;
  int64_t count;

  float operator[](int64_t index) const { return data[index]; }
  std::vector<float> copy() const { return {data, data + count}; }
};

class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  int64_t Int() { return Word<int64_t>(); }
  double Real() { return Word<double>(); }

  std::vector<int64_t> List() {
    std::vector<int64_t> list;
    for (int64_t left = Int(); left > 0; --left) list.push_back(Int());
    return list;
  }

  Shape Sizes() {
    const std::vector<int64_t> list = List();
    return {list.data(), list.data() + list.size()};
  }

  std::string Name() { return std::string(Take(Int())); }

  Floats Array() {
    const std::string_view bytes = Take(Int());
    return {reinterpret_cast<const float*>(bytes.data()),
            static_cast<int64_t>(bytes.size() / sizeof(float))};
  }

  Epilogue ReadEpilogue() {
    const auto real = [&] { return static_cast<float>(Real()); };
    return {static_cast<Activation>(Int()), real(), real(), real(), real()};
  }

 private:
  std::string_view Take(int64_t size) {
    const int64_t left = rest_.size();
    Require(size >= 0 && size <= left && RoundUp(size, 8) <= left, "the stretch is cut short");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(RoundUp(size, 8));
    return taken;
  }

  template <typename T>
  T Word() {
    T word;
    std::memcpy(&word, Take(sizeof word).data(), sizeof word);
    return word;
  }

  std::string_view rest_;
};

}  // namespace paddle_kernels::engine
