// Shapes, and the error that a wrong one raises.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <stdexcept>
#include <string>

namespace paddle_kernels::engine {

struct Error : std::runtime_error {
  using runtime_error::runtime_error;
};

constexpr int kMostAxes = 8;

// A number for each axis: sizes, strides, or an order of the axes. It never allocates.
class Shape {
 public:
  Shape() = default;
  Shape(std::initializer_list<int64_t> numbers) : Shape(numbers.begin(), numbers.end()) {}
  Shape(const int64_t* first, const int64_t* last) {
    for (; first != last; ++first) push_back(*first);
  }

  void push_back(int64_t number) {
    if (rank_ == kMostAxes) throw Error("a tensor has too many axes");
    numbers_[rank_++] = number;
  }
  int rank() const { return rank_; }
  int64_t& operator[](int axis) { return numbers_[axis]; }
  int64_t operator[](int axis) const { return numbers_[axis]; }
  int64_t* begin() { return numbers_; }
  int64_t* end() { return numbers_ + rank_; }
  const int64_t* begin() const { return numbers_; }
  const int64_t* end() const { return numbers_ + rank_; }
  int64_t back() const { return numbers_[rank_ - 1]; }
  bool operator==(const Shape& other) const {
    return std::equal(begin(), end(), other.begin(), other.end());
  }
  bool operator!=(const Shape& other) const { return !(*this == other); }

  // The product of the sizes of the axes from `first` up to `last`.
  int64_t count(int first = 0, int last = kMostAxes) const {
    int64_t product = 1;
    for (int axis = first; axis < std::min(last, rank_); ++axis) product *= numbers_[axis];
    return product;
  }

 private:
  int64_t numbers_[kMostAxes] = {};
  int rank_ = 0;
};

inline std::string Text(const char* words) { return words; }
inline std::string Text(const std::string& words) { return words; }
inline std::string Text(int64_t number) { return std::to_string(number); }
inline std::string Text(const Shape& shape) {
  std::string text;
  for (const int64_t size : shape) text += (text.empty() ? "" : ", ") + Text(size);
  return "[" + text + "]";
}

template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void Fail(Parts... message) {
  throw Error((Text(message) + ...));
}

template <typename... Parts>
void Require(bool condition, const Parts&... message) {
  if (!condition) Fail(message...);
}

constexpr int64_t DivideUp(int64_t number, int64_t by) { return (number + by - 1) / by; }
constexpr int64_t RoundUp(int64_t number, int64_t to) { return DivideUp(number, to) * to; }

// As numpy broadcasts.
inline Shape BroadcastShape(const Shape& a, const Shape& b) {
  if (a.rank() < b.rank()) return BroadcastShape(b, a);
  Shape shape = a;
  for (int axis = 0; axis < b.rank(); ++axis) {
    int64_t& size = shape[axis + a.rank() - b.rank()];
    if (size == 1) size = b[axis];
    Require(b[axis] == size || b[axis] == 1, "the shapes ", a, " and ", b, " do not broadcast");
  }
  return shape;
}

}  // namespace paddle_kernels::engine
