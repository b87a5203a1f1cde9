// Fast paths for batch_norm in inference, layer_norm and softmax.
#pragma once

#include "elementwise.h"

namespace paddle_kernels {

// The scale and the bias of a norm. Either may be absent. It is false if one is there but unusable.
struct ScaleAndBias {
  ScaleAndBias(const OptionalTensor& scales, const OptionalTensor& biases, int64_t count)
      : scale(scales ? Parameters(*scales, count) : nullptr),
        bias(biases ? Parameters(*biases, count) : nullptr),
        usable((!scales || scale) && (!biases || bias)) {}
  explicit operator bool() const { return usable; }

  const float *const scale, *const bias;
  const bool usable;
};

// In inference Paddle allocates the side outputs, and writes nothing to them.
inline bool RunBatchNorm(const CPUContext& context, const DenseTensor& x, const DenseTensor& mean,
                         const DenseTensor& variance, const OptionalTensor& scale,
                         const OptionalTensor& bias, float epsilon, const std::string& format,
                         DenseTensor* out, std::initializer_list<DenseTensor*> sides) {
  const int rank = x.dims().size();
  if (rank < 2 || rank > 5 || (format != "NCHW" && format != "NHWC")) return false;
  if (std::count(sides.begin(), sides.end(), nullptr)) return false;
  const int64_t channels = x.dims()[format == "NCHW" ? 1 : rank - 1];
  const float *means = Parameters(mean, channels), *variances = Parameters(variance, channels);
  const ScaleAndBias affine(scale, bias, channels);
  if (!means || !variances || !affine) return false;
  const InAndOut<> data(context, x, out);
  if (!data) return false;

  for (DenseTensor* side : sides) context.Alloc<float>(side);
  const int64_t outer = format == "NCHW" ? x.dims()[0] : data.count / channels;
  const int64_t inner = data.count / outer / channels;
  // Each channel's run would fill a small part of one vector.
  if (inner > 1 && inner < 4 && channels > 64) return false;
  return loops->batch_norm(data.in, means, variances, affine.scale, affine.bias, epsilon, data.out,
                           outer, channels, inner);
}

inline bool BatchNorm(const CPUContext& context, const DenseTensor& x, const DenseTensor& mean,
                      const DenseTensor& variance, const OptionalTensor& scale,
                      const OptionalTensor& bias, bool is_test, float /*momentum*/, float epsilon,
                      const std::string& format, bool use_global_stats, bool trainable_statistics,
                      DenseTensor* out, DenseTensor* mean_out, DenseTensor* variance_out,
                      DenseTensor* saved_mean, DenseTensor* saved_variance,
                      DenseTensor* reserve_space) {
  const bool is_inference = use_global_stats || (is_test && !trainable_statistics);
  if (!is_inference || !RunBatchNorm(context, x, mean, variance, scale, bias, epsilon, format, out,
                                     {mean_out, variance_out, saved_mean, saved_variance})) {
    return false;
  }
  if (reserve_space) context.Alloc<float>(&reserve_space->Resize({0}));
  return true;
}

inline bool BatchNormInfer(const CPUContext& context, const DenseTensor& x, const DenseTensor& mean,
                           const DenseTensor& variance, const DenseTensor& scale,
                           const DenseTensor& bias, float /*momentum*/, float epsilon,
                           const std::string& format, DenseTensor* out, DenseTensor* mean_out,
                           DenseTensor* variance_out) {
  return RunBatchNorm(context, x, mean, variance, scale, bias, epsilon, format, out,
                      {mean_out, variance_out});
}

inline bool LayerNorm(const CPUContext& context, const DenseTensor& x, const OptionalTensor& scale,
                      const OptionalTensor& bias, float epsilon, int first_axis, DenseTensor* out,
                      DenseTensor* mean, DenseTensor* variance) {
  if (first_axis < 1 || first_axis >= x.dims().size()) return false;
  const InAndOut<> data(context, x, out);
  if (!data) return false;
  int64_t rows = 1;
  for (int axis = 0; axis < first_axis; ++axis) rows *= x.dims()[axis];
  const ScaleAndBias affine(scale, bias, data.count / rows);
  float *means = Output(context, mean, rows), *variances = Output(context, variance, rows);
  if (!affine || !means || !variances) return false;
  loops->layer_norm(data.in, affine.scale, affine.bias, epsilon, data.out, means, variances, rows,
                    data.count / rows);
  return true;
}

template <typename T>
bool Softmax(const CPUContext& context, const DenseTensor& x, int axis, DenseTensor* out) {
  const int last = x.dims().size() - 1;
  if (last < 0 || (axis != -1 && axis != last)) return false;
  const int64_t columns = x.dims()[last];
  // On very short rows, Paddle's own loop is as fast.
  if (columns < 5) return false;
  const InAndOut<T> data(context, x, out);
  return data && LoopsFor<T>().softmax(data.in, data.out, data.count / columns, columns);
}

}  // namespace paddle_kernels
