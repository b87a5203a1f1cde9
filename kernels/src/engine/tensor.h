// A tensor is a view of a buffer. Its shape is always Paddle's, and its strides give its layout in
// memory. So "channels last" is only a choice of strides, and a transpose or a slice costs nothing.
#pragma once

#include "shape.h"
#include "types.h"

namespace paddle_kernels::engine {

struct Tensor {
  int buffer;
  Type type;
  // The offset and the strides count elements.
  int64_t offset;
  Shape shape, strides;

  int rank() const { return shape.rank(); }
  int64_t count() const { return shape.count(); }
};

// A layout: the axes, from the one with the largest stride to the one with the smallest.
using Order = Shape;

inline Order RowMajor(int rank) {
  Order order;
  for (int axis = 0; axis < rank; ++axis) order.push_back(axis);
  return order;
}

inline Order ChannelsLast() { return {0, 2, 3, 1}; }

// Whether x is a broadcast view, in which several elements have one address.
inline bool IsRepeated(const Tensor& x) {
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.shape[axis] > 1 && x.strides[axis] == 0) return true;
  }
  return false;
}

inline Order OrderOf(const Tensor& x) {
  Order order = RowMajor(x.rank());
  if (IsRepeated(x)) return order;
  std::sort(order.begin(), order.end(), [&](int64_t a, int64_t b) {
    return x.strides[a] != x.strides[b] ? x.strides[a] > x.strides[b] : a < b;
  });
  return order;
}

inline Order WithInnermost(Order order, int64_t axis) {
  int64_t* place = std::find(order.begin(), order.end(), axis);
  std::rotate(place, place + 1, order.end());
  return order;
}

inline Shape DenseStrides(const Shape& shape, const Order& order) {
  Shape strides = shape;
  int64_t stride = 1;
  for (int i = order.rank() - 1; i >= 0; --i) {
    strides[order[i]] = stride;
    stride *= shape[order[i]];
  }
  return strides;
}

inline bool IsDense(const Tensor& x, const Order& order) {
  const Shape dense = DenseStrides(x.shape, order);
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.shape[axis] != 1 && x.strides[axis] != dense[axis]) return false;
  }
  return true;
}

inline Tensor Transposed(const Tensor& x, const Order& order) {
  Tensor view = x;
  for (int axis = 0; axis < x.rank(); ++axis) {
    view.shape[axis] = x.shape[order[axis]];
    view.strides[axis] = x.strides[order[axis]];
  }
  return view;
}

inline Tensor Sliced(Tensor x, int axis, int64_t start, int64_t size, int64_t step = 1) {
  x.offset += start * x.strides[axis];
  x.shape[axis] = size;
  x.strides[axis] *= step;
  return x;
}

// The view that repeats x to fill a shape to which it broadcasts.
inline Tensor Repeated(const Tensor& x, const Shape& shape) {
  Tensor view{x.buffer, x.type, x.offset, shape, shape};
  for (int axis = 0, own = x.rank() - shape.rank(); axis < shape.rank(); ++axis, ++own) {
    view.strides[axis] = own < 0 || x.shape[own] == 1 ? 0 : x.strides[own];
  }
  return view;
}

// The offset of the element with this row-major index, if only the first `axes` axes are counted.
inline int64_t OffsetOf(const Tensor& x, int axes, int64_t index) {
  int64_t offset = 0;
  for (int axis = axes - 1; axis >= 0; index /= x.shape[axis--]) {
    offset += index % x.shape[axis] * x.strides[axis];
  }
  return offset;
}

}  // namespace paddle_kernels::engine
