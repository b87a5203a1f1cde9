// Fast paths for transposing and resizing.
#pragma once

#include "../engine/eager.h"
#include "../shapes.h"
#include "tensors.h"

namespace paddle_kernels {

inline bool Transpose(const CPUContext& context, const DenseTensor& x,
                      const std::vector<int>& order, DenseTensor* out) {
  const int rank = x.dims().size();
  if (static_cast<int>(order.size()) != rank || x.numel() >= kCountLimit) return false;
  const InAndOut<> data(context, x, out);
  if (!data || data.in == data.out) return false;
  const auto walk = Transposition(x.dims().Get(), order.data(), rank);
  if (!walk) return false;
  // Paddle's own loop is faster on a stack of tiny matrices, and on a few long rows to gather.
  const int last = walk->rank - 1;
  if (last > 1 && walk->size[walk->row_axis] * walk->size[last] < 32) return false;
  if (last > 0 && walk->size[last - 1] < 8 && walk->x_step[last] > 2) return false;
  loops->gather(data.in, data.out, *walk);
  return true;
}

using OptionalTensors = paddle::optional<std::vector<const DenseTensor*>>;

// One element of a tensor that holds `count` sizes, or else 0.
inline int64_t SizeIn(const DenseTensor& tensor, int64_t count, int index) {
  if (tensor.numel() != count || tensor.dims().size() > 1) return 0;
  if (const int32_t* sizes = Input<int32_t>(tensor)) return sizes[index];
  // Paddle takes 64 bits only in a list of single sizes.
  const int64_t* size = count == 1 ? Input<int64_t>(tensor) : nullptr;
  return size ? *size : 0;
}

// Paddle's resizing kernels are one function, which chooses by `method` whatever the kernel's name.
// The scales are floats in Paddle 3.2, and doubles from 3.3.
template <typename Factor>
bool Resize(const CPUContext& context, const DenseTensor& x, const OptionalTensor& size_tensor,
            const OptionalTensors& size_list, const OptionalTensor& scale_tensor,
            const std::string& format, int /*depth*/, int height, int width,
            const std::vector<Factor>& scales, const std::string& method, bool align_corners,
            int align_mode, DenseTensor* out) {
  const float* in = Image(x);
  const bool bilinear = method == "bilinear";
  if (!in || scale_tensor || format != "NCHW" || (!bilinear && method != "nearest")) return false;
  const bool listed = size_list && !size_list->empty(), scaled = !scales.empty();
  if (listed + scaled + static_cast<bool>(size_tensor) > 1) return false;
  if ((listed && size_list->size() != 2) || (scaled && scales.size() != 2)) return false;

  const phi::DDim from = x.dims();
  phi::DDim to = from;
  const bool half_pixel = align_mode == 0 && !align_corners;
  engine::Resizing resizing{bilinear, align_corners, half_pixel, from[0] * from[1], {}, {}, {}};
  for (const int i : {0, 1}) {
    const int64_t before = from[2 + i];
    double size = i == 0 ? height : width;
    if (listed) size = SizeIn(*(*size_list)[i], 1, 0);
    if (size_tensor) size = SizeIn(*size_tensor, 2, i);
    if (scaled) size = before * scales[i];
    // Paddle has a rule of its own for an output of one row or column.
    if (!(size >= 2 && size < kCountLimit)) return false;
    resizing.in[i] = before;
    resizing.out[i] = to[2 + i] = size;
    resizing.scales[i] = scaled ? scales[i] : 0;
  }
  // Paddle copies an image that keeps its size, whatever the scales.
  if (to == from || 1.0 * to[0] * to[1] * to[2] * to[3] >= kCountLimit || out == &x) return false;
  // The vectors run along the planes, which are all transposed first, however few pixels are read.
  if (resizing.planes < 8 || 8 * to[2] * to[3] < from[2] * from[3]) return false;
  out->Resize(to);
  float* result = Output(context, out, out->numel());
  return result && !Overlap<float>(in, x.numel(), result, out->numel()) &&
         engine::ResizePlanes(in, result, resizing);
}

}  // namespace paddle_kernels
