// A node is one fused operator. Its constructor reads and prepares it, once. Lay adds its steps to
// a plan, once for each set of shapes. paddle_kernels/engine/nodes.py writes what each one reads.
#pragma once

#include "copying.h"
#include "reader.h"

namespace paddle_kernels::engine {

using Tensors = std::vector<Tensor>;

class Node {
 public:
  virtual ~Node() = default;
  virtual Tensor Lay(Plan&, const Tensors& inputs) const = 0;
};

constexpr Epilogue kNoEpilogue{Activation::kNone, 0, 0, 1, 0};

inline std::optional<Tensor> Optional(const Tensors& inputs, size_t index) {
  return index < inputs.size() ? std::optional(inputs[index]) : std::nullopt;
}

// A constant, times the sizes of some axes of the node's inputs.
class Size {
 public:
  explicit Size(Reader& reader) : factor_(reader.Int()), places_(reader.List()) {}

  int64_t Of(const Tensors& inputs) const {
    int64_t size = factor_;
    for (size_t i = 0; i < places_.size(); i += 2) {
      const int64_t other = inputs.at(places_[i]).shape[places_[i + 1]];
      Require(!__builtin_mul_overflow(size, other, &size), "a size is too large");
    }
    return size;
  }

 private:
  int64_t factor_;
  // Pairs of an input and an axis.
  std::vector<int64_t> places_;
};

}  // namespace paddle_kernels::engine
