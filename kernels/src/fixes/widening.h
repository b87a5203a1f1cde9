// Runs a kernel in float64 if it holds a very long sum that long_sums.h cannot reach.
#pragma once

#include "long_sums.h"
#include "paddle/phi/kernels/batch_norm_grad_kernel.h"
#include "paddle/phi/kernels/batch_norm_kernel.h"
#include "paddle/phi/kernels/cum_kernel.h"
#include "paddle/phi/kernels/dist_kernel.h"
#include "paddle/phi/kernels/dot_kernel.h"
#include "paddle/phi/kernels/elementwise_divide_grad_kernel.h"
#include "paddle/phi/kernels/elementwise_multiply_grad_kernel.h"
#include "paddle/phi/kernels/group_norm_grad_kernel.h"
#include "paddle/phi/kernels/group_norm_kernel.h"
#include "paddle/phi/kernels/instance_norm_grad_kernel.h"
#include "paddle/phi/kernels/instance_norm_kernel.h"
#include "paddle/phi/kernels/layer_norm_grad_kernel.h"
#include "paddle/phi/kernels/layer_norm_kernel.h"
#include "paddle/phi/kernels/logsumexp_kernel.h"
#include "paddle/phi/kernels/matmul_kernel.h"
#include "paddle/phi/kernels/mv_kernel.h"
#include "paddle/phi/kernels/nll_loss_kernel.h"
#include "paddle/phi/kernels/norm_kernel.h"
#include "paddle/phi/kernels/pool_kernel.h"
#include "paddle/phi/kernels/reduce_variance_kernel.h"
#include "paddle/phi/kernels/renorm_kernel.h"
#include "paddle/phi/kernels/segment_pool_kernel.h"
#include "paddle/phi/kernels/softmax_grad_kernel.h"
#include "paddle/phi/kernels/tile_grad_kernel.h"
#if __has_include("paddle/phi/kernels/std_var_kernel.h")
#include "paddle/phi/kernels/reduce_nansum_kernel.h"
#endif

namespace phi {
// Their header needs glog, which the wheel lacks.
template <typename T, typename Context>
void VarKernel(const Context&, const DenseTensor& x, const std::vector<int64_t>& axes, bool keep,
               bool unbiased, double correction, DenseTensor* out);
template <typename T, typename Context>
void StdKernel(const Context&, const DenseTensor& x, const std::vector<int64_t>& axes, bool keep,
               bool unbiased, double correction, DenseTensor* out);
}  // namespace phi

namespace paddle_kernels::fixes {

// Widening costs time and memory, so it starts later than kShortSum.
constexpr int64_t kVeryLongSum = 1 << 18;

inline DataType Wider(DataType type) {
  if (type == DataType::FLOAT32) return DataType::FLOAT64;
  return type == DataType::COMPLEX64 ? DataType::COMPLEX128 : type;
}

// An attribute stays as it is.
template <class Attribute>
const Attribute& Widen(const CPUContext&, const Attribute& attribute) {
  return attribute;
}

inline DataType Widen(const CPUContext&, DataType type) { return Wider(type); }

inline DenseTensor Widen(const CPUContext& context, const DenseTensor& x) {
  if (Wider(x.dtype()) == x.dtype()) return x;
  DenseTensor wide = Like(x, Wider(x.dtype()));
  // A gradient's kernel may be given only the shape of an input.
  if (!x.initialized()) return wide;
  std::copy_n(static_cast<const float*>(x.data()), CountOf<float>(x),
              static_cast<double*>(context.Alloc(&wide, wide.dtype())));
  return wide;
}

inline OptionalTensor Widen(const CPUContext& context, const OptionalTensor& x) {
  return x ? OptionalTensor(Widen(context, *x)) : paddle::none;
}

struct WideOutput {
  DenseTensor* narrow;
  DenseTensor wide;
  operator DenseTensor*() { return narrow ? &wide : nullptr; }
};

inline WideOutput Widen(const CPUContext& context, DenseTensor* out) {
  if (!out) return {};
  // Some kernels read an output too, as batch_norm does with its running mean.
  const bool has_values =
      out->initialized() && out->numel() > 0 &&
      out->capacity() >= out->meta().offset + out->numel() * phi::SizeOf(out->dtype());
  return {out, has_values ? Widen(context, *out) : Like(*out, Wider(out->dtype()))};
}

template <class Input>
void Narrow(const CPUContext&, const Input&) {}

inline void Narrow(const CPUContext& context, const WideOutput& output) {
  const auto& [out, wide] = output;
  if (!out || !wide.initialized()) return;
  out->Resize(wide.dims());
  const DataType type =
      wide.dtype() == DataType::COMPLEX128 ? DataType::COMPLEX64 : DataType::FLOAT32;
  std::copy_n(static_cast<const double*>(wide.data()), CountOf<double>(wide),
              static_cast<float*>(context.Alloc(out, type)));
}

// `terms` is given the kernel's arguments, and says how long its longest sum is.
template <auto kDeclared, class Terms>
void WidenIfLong(const char* name, DataType type, Terms terms) {
  void* const wide_kernel = Require(name, Wider(type)).GetVariadicKernelFn<void*>();
  Correct<kDeclared>(name, {type}, [=](auto original, auto& context, const auto&... arguments) {
    if (terms(arguments...) <= kVeryLongSum) return original(context, arguments...);
    [&](auto&&... wide) {
      reinterpret_cast<decltype(original)>(wide_kernel)(context, wide...);
      (Narrow(context, wide), ...);
    }(Widen(context, arguments)...);
  });
}

template <int kIndex, class... Arguments>
const auto& Nth(const Arguments&... arguments) {
  constexpr int kFromStart = kIndex < 0 ? kIndex + sizeof...(Arguments) : kIndex;
  return std::get<kFromStart>(std::tie(arguments...));
}

// For a kernel that reduces one argument to another. As in Python, -1 is the last.
template <int kInput, int kOutput>
constexpr auto kReducing = [](const auto&... arguments) {
  const auto& reduced = Nth<kOutput>(arguments...);
  if constexpr (std::is_pointer_v<std::decay_t<decltype(reduced)>>) {
    return TermsOfEach(Nth<kInput>(arguments...), reduced);
  } else {
    return TermsOfEach(Nth<kInput>(arguments...), &reduced);
  }
};

inline int64_t LengthOf(const DenseTensor& x, int axis) {
  const int rank = x.dims().size();
  return axis >= -rank && axis < rank ? x.dims()[(axis + rank) % rank] : 0;
}

// With the channels first, Paddle sums each plane apart, and then the planes.
inline int64_t TermsOfBatch(const DenseTensor& x, const std::string& layout) {
  if (x.numel() == 0 || x.dims().size() < 2) return 0;
  if (layout.back() == 'C') return x.numel() / LengthOf(x, -1);
  return std::max(x.dims()[0], x.numel() / x.dims()[0] / x.dims()[1]);
}

// The ids are sorted, so a very long segment holds two neighbours among these samples.
template <class Id>
int64_t TermsOfSegments(const DenseTensor& ids) {
  constexpr int64_t kStep = kVeryLongSum / 2;
  for (int64_t i = kStep; i < ids.numel(); i += kStep) {
    if (ids.data<Id>()[i] == ids.data<Id>()[i - kStep]) return ids.numel();
  }
  return 0;
}

#define WIDEN(name, Declared, ...) \
  WidenIfLong<&phi::Declared<float, CPUContext>>(name, DataType::FLOAT32, __VA_ARGS__)

inline void CorrectVeryLongSums() {
  const auto to_last = kReducing<0, -1>;
  WIDEN("dist", DistKernel,
        [](auto& x, auto& y, auto&...) { return std::max(x.numel(), y.numel()); });
  WIDEN("dot", DotKernel, to_last);
  WIDEN("logsumexp", LogsumexpKernel, to_last);
  WIDEN("variance", VarianceKernel, to_last);
  WIDEN("norm", NormKernel, [](auto& x, int axis, auto&...) { return LengthOf(x, axis); });
  WIDEN("renorm", RenormKernel, [](auto& x, auto, int axis, auto&...) {
    return x.numel() / std::max<int64_t>(LengthOf(x, axis), 1);
  });
  const auto running = [](auto& x, const Scalar& axis, bool flatten, auto&...) {
    return flatten ? x.numel() : LengthOf(x, axis.to<int>());
  };
  WIDEN("cumsum", CumsumKernel, running);
  WIDEN("logcumsumexp", LogcumsumexpKernel, running);
  WIDEN("nll_loss", NllLossRawKernel, kReducing<1, -2>);
  WIDEN("segment_pool", SegmentPoolKernel, [](auto&, const DenseTensor& ids, auto&...) {
    return ids.dtype() == DataType::INT32 ? TermsOfSegments<int32_t>(ids)
                                          : TermsOfSegments<int64_t>(ids);
  });
  const auto averaging = [](const auto&... arguments) {
    return Nth<7>(arguments...) == "avg" ? kReducing<0, -1>(arguments...) : 0;
  };
  WIDEN("pool2d", Pool2dKernel, averaging);
  WIDEN("pool3d", Pool3dKernel, averaging);
  // BLAS multiplies matrices in blocks, which keeps the sums short, but not so with a vector.
  const auto with_vector = [](auto& x, auto& y, auto&...) {
    if (x.dims().size() == 1) return x.numel();
    return y.dims().size() == 1 ? y.numel() : 0;
  };
  WIDEN("matmul", MatmulKernel, with_vector);
  WIDEN("mv", MvKernel, with_vector);

  WIDEN("layer_norm", LayerNormKernel,
        [](const DenseTensor& x, auto&, auto&, auto, int axis, auto&...) {
          int64_t terms = 1;
          while (axis < x.dims().size()) terms *= LengthOf(x, axis++);
          return terms;
        });
  WIDEN("group_norm", GroupNormKernel, [](auto& x, auto&, auto&, auto, int groups, auto&...) {
    return x.numel() / std::max<int64_t>(LengthOf(x, 0) * groups, 1);
  });
  const auto planes = [](auto& x, auto&...) { return TermsOfBatch(x, "NCHW"); };
  WIDEN("instance_norm", InstanceNormKernel, planes);
  WIDEN("batch_norm", BatchNormKernel, [](auto& x, auto&... rest) {
    const bool is_test = Nth<4>(rest...) && !Nth<9>(rest...), has_statistics = Nth<8>(rest...);
    return is_test || has_statistics ? 0 : TermsOfBatch(x, Nth<7>(rest...));
  });

  WIDEN("layer_norm_grad", LayerNormGradKernel, [](auto& x, auto&, auto&, auto& mean, auto&...) {
    return std::max(mean.numel(), TermsOfEach(x, &mean));
  });
  WIDEN("group_norm_grad", GroupNormGradKernel, kReducing<0, 4>);
  WIDEN("instance_norm_grad", InstanceNormGradKernel, planes);
  WIDEN("batch_norm_grad", BatchNormGradKernel,
        [](auto& x, auto&... rest) { return TermsOfBatch(x, Nth<10>(rest...)); });
  WIDEN("softmax_grad", SoftmaxGradKernel,
        [](auto& out, auto&, int axis, auto*) { return LengthOf(out, axis); });
  WIDEN("tile_grad", TileGradKernel, kReducing<1, -1>);
  const auto broadcast = [](const auto&... arguments) {
    return std::max(kReducing<-4, -2>(arguments...), kReducing<-4, -1>(arguments...));
  };
  WIDEN("multiply_grad", MultiplyGradKernel, broadcast);
  WIDEN("divide_grad", DivideGradKernel, broadcast);

  const auto partial_sum = [](auto& x, auto&, auto, bool, DenseTensor* out) {
    return out->numel() > 1 && out->dtype() == x.dtype() ? TermsOfEach(x, out) : 0;
  };
  using Complex = phi::dtype::complex<float>;
  WidenIfLong<&phi::MeanKernel<Complex, CPUContext>>("mean", DataType::COMPLEX64, to_last);
  WidenIfLong<&phi::SumKernel<Complex, CPUContext>>("sum", DataType::COMPLEX64, partial_sum);
#if __has_include("paddle/phi/kernels/std_var_kernel.h")
  WIDEN("nansum", NansumKernel, partial_sum);
  WIDEN("std", StdKernel, to_last);
  WIDEN("var", VarKernel, to_last);
#endif
}

}  // namespace paddle_kernels::fixes
