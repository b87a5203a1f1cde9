// Paddle adds float32 terms one by one to a float32 total, which in the end is too coarse for them.
#pragma once

#include "correction.h"
#include "paddle/phi/kernels/elementwise_add_grad_kernel.h"
#include "paddle/phi/kernels/elementwise_subtract_grad_kernel.h"
#include "paddle/phi/kernels/expand_grad_kernel.h"
#include "paddle/phi/kernels/frobenius_norm_kernel.h"
#include "paddle/phi/kernels/mean_all_kernel.h"
#include "paddle/phi/kernels/p_norm_kernel.h"
#include "paddle/phi/kernels/reduce_as_kernel.h"
#include "paddle/phi/kernels/reduce_mean_kernel.h"
#include "paddle/phi/kernels/reduce_sum_kernel.h"

namespace phi {
// Its header needs Eigen, which the wheel lacks.
template <typename T, typename Context>
void LinearV2GradKernel(const Context&, const DenseTensor& x, const DenseTensor& weight,
                        const DenseTensor& bias, const DenseTensor& out_grad, bool transposed,
                        DenseTensor* x_grad, DenseTensor* weight_grad, DenseTensor* bias_grad);
}  // namespace phi

namespace paddle_kernels::fixes {

// Sums of up to this many terms are left to Paddle.
constexpr int64_t kShortSum = 1 << 14;

// Each float32 lane takes only a few terms before it is emptied into the float64 total.
template <class Step, class Term>
double SumOfRun(const float* x, int64_t count, Step step, Term term) {
  constexpr int kLanes = 16, kBlock = 32 * kLanes;
  double sum = 0;
  for (; count >= kBlock; x += kBlock * step, count -= kBlock) {
    float lanes[kLanes] = {};
    for (int i = 0; i < kBlock; i += kLanes) {
#pragma GCC unroll 16
      for (int lane = 0; lane < kLanes; ++lane) lanes[lane] += term(x[(i + lane) * step]);
    }
    for (const float lane : lanes) sum += lane;
  }
  for (int64_t i = 0; i < count; ++i) sum += term(x[i * step]);
  return sum;
}

class Reduction {
 public:
  // Over the listed axes, or over all if none is listed.
  static Reduction Over(const DenseTensor& x, const std::vector<int64_t>& axes, bool all = false) {
    const int rank = x.dims().size();
    return Reduction(x, [&](int axis) {
      const auto is_this = [&](int64_t listed) { return listed == axis || listed == axis - rank; };
      return all || axes.empty() || std::any_of(axes.begin(), axes.end(), is_this);
    });
  }

  // Over the axes along which a tensor of this shape would be broadcast to x's.
  static Reduction To(const DenseTensor& x, const DDim& shape) {
    const int added = x.dims().size() - shape.size();
    return Reduction(x, [&](int axis) { return axis < added || shape[axis - added] == 1; });
  }

  double terms() const { return x_.numel() / sums_; }

  // Sets `out` to finish(sum of term(x)). Returns false if the result is not one for this class.
  template <class Term, class Finish>
  bool Run(const CPUContext& context, DenseTensor* out, Term term, Finish finish) const {
    if (out->dtype() != DataType::FLOAT32 || out->numel() != sums_) return false;
    std::vector<double> sums(sums_);
    Add(axes_.size() - 1, x_.data<float>(), sums.data(), term);
    std::transform(sums.begin(), sums.end(), context.Alloc<float>(out), finish);
    return true;
  }

  bool Sum(const CPUContext& context, DenseTensor* out, double factor = 1) const {
    return Run(context, out, [](float x) { return x; }, [&](double sum) { return sum * factor; });
  }

  bool Mean(const CPUContext& context, DenseTensor* out) const {
    return Sum(context, out, 1 / terms());
  }

  bool Norm(const CPUContext& context, DenseTensor* out, float p) const {
    const auto root = [p](double sum) { return std::pow(sum, 1.0 / p); };
    if (p == 1) return Run(context, out, [](float x) { return std::abs(x); }, root);
    if (p == 2) return Run(context, out, [](float x) { return x * x; }, root);
    if (p == 0)
      return Run(context, out, [](float x) { return float(x != 0); }, [](double n) { return n; });
    return std::isfinite(p) &&
           Run(context, out, [p](float x) { return std::pow(std::abs(x), p); }, root);
  }

 private:
  // An axis is reduced if its sum_step is zero.
  struct Axis {
    int64_t size, step, sum_step;
  };

  template <class IsReduced>
  Reduction(const DenseTensor& x, IsReduced is_reduced) : x_(x) {
    int64_t step = 1;
    for (int i = x.dims().size() - 1; i >= 0; step *= x.dims()[i--]) {
      const int64_t size = x.dims()[i];
      if (size == 1) continue;
      const bool reduced = is_reduced(i);
      if (!axes_.empty() && reduced == !axes_.back().sum_step) {
        axes_.back().size *= size;
      } else {
        axes_.push_back({size, step, reduced ? 0 : sums_});
      }
      if (!reduced) sums_ *= size;
    }
  }

  template <class Term>
  void Add(size_t level, const float* x, double* sums, Term term) const {
    const auto [size, step, sum_step] = level ? axes_[level] : Axis{1, 0, 0};
    const Axis inner = axes_[0];
    // With so few columns, each addition would wait for the one of the row before.
    if (level == 1 && inner.sum_step && inner.size <= 8) {
      for (int64_t j = 0; j < inner.size; ++j) sums[j] += SumOfRun(x + j, size, step, term);
      return;
    }
    for (int64_t i = 0; i < size; ++i, x += step, sums += sum_step) {
      if (level > 1) {
        Add(level - 1, x, sums, term);
      } else if (inner.sum_step) {
        for (int64_t j = 0; j < inner.size; ++j) sums[j] += term(x[j]);
      } else {
        *sums += SumOfRun(x, inner.size, std::integral_constant<int, 1>(), term);
      }
    }
  }

  const DenseTensor& x_;
  // The innermost comes first. Neighbours of the same kind are merged.
  std::vector<Axis> axes_;
  int64_t sums_ = 1;
};

inline int64_t TermsOfEach(const DenseTensor& x, const DenseTensor* out) {
  return out && out->numel() > 0 ? x.numel() / out->numel() : 0;
}

inline bool IsLong(const DenseTensor& x, const DenseTensor* out) {
  return x.dtype() == DataType::FLOAT32 && TermsOfEach(x, out) > kShortSum;
}

// Paddle sums a whole tensor pairwise, which is right.
inline bool IsLongAndPartial(const DenseTensor& x, const DenseTensor* out) {
  return IsLong(x, out) && out->numel() > 1;
}

// Computes the gradient of a broadcast operand if it is a long sum. Otherwise returns it.
inline DenseTensor* UnlessLong(const CPUContext& context, const DenseTensor& out_grad,
                               DenseTensor* grad, double sign = 1) {
  const bool done =
      IsLong(out_grad, grad) && Reduction::To(out_grad, grad->dims()).Sum(context, grad, sign);
  return done ? nullptr : grad;
}

inline auto GradientsOfSum(double sign) {
  return [sign](auto original, auto& context, auto& x, auto& y, auto& out_grad, int axis,
                DenseTensor* x_grad, DenseTensor* y_grad) {
    // An old model may align the smaller operand at another axis than the last ones.
    if (axis == -1 || axis == std::abs(x.dims().size() - y.dims().size())) {
      x_grad = UnlessLong(context, out_grad, x_grad);
      y_grad = UnlessLong(context, out_grad, y_grad, sign);
    }
    if (x_grad || y_grad) original(context, x, y, out_grad, axis, x_grad, y_grad);
  };
}

inline void CorrectLongSums() {
  const std::vector types{DataType::FLOAT32};
  CORRECT("sum", SumKernel, types,
          [](auto original, auto& context, auto& x, auto& axes, auto type, bool keep, auto* out) {
            if (IsLongAndPartial(x, out) && Reduction::Over(x, axes.GetData()).Sum(context, out))
              return;
            original(context, x, axes, type, keep, out);
          });
  CORRECT(
      "sum_raw", SumRawKernel, types,
      [](auto original, auto& context, auto& x, auto& axes, bool keep, bool all, auto type,
         auto* out) {
        if (IsLongAndPartial(x, out) && Reduction::Over(x, axes.GetData(), all).Sum(context, out))
          return;
        original(context, x, axes, keep, all, type, out);
      });
  CORRECT("mean", MeanKernel, types,
          [](auto original, auto& context, auto& x, auto& axes, bool keep, auto* out) {
            if (IsLong(x, out) && Reduction::Over(x, axes.GetData()).Mean(context, out)) return;
            original(context, x, axes, keep, out);
          });
  CORRECT("mean_raw", MeanRawKernel, types,
          [](auto original, auto& context, auto& x, auto& axes, bool keep, bool all, auto* out) {
            if (IsLong(x, out) && Reduction::Over(x, axes.GetData(), all).Mean(context, out))
              return;
            original(context, x, axes, keep, all, out);
          });
  CORRECT("mean_all", MeanAllKernel, types, [](auto original, auto& context, auto& x, auto* out) {
    if (IsLong(x, out) && Reduction::Over(x, {}).Mean(context, out)) return;
    original(context, x, out);
  });
  CORRECT("p_norm", PNormKernel, types,
          [](auto original, auto& context, auto& x, auto p, int axis, auto epsilon, bool keep,
             bool all, auto* out) {
            if (IsLong(x, out) && Reduction::Over(x, {axis}, all).Norm(context, out, p)) return;
            original(context, x, p, axis, epsilon, keep, all, out);
          });
  CORRECT("frobenius_norm", FrobeniusNormKernel, types,
          [](auto original, auto& context, auto& x, auto& axes, bool keep, bool all, auto* out) {
            if (IsLongAndPartial(x, out) &&
                Reduction::Over(x, axes.GetData(), all).Norm(context, out, 2))
              return;
            original(context, x, axes, keep, all, out);
          });
  CORRECT("reduce_as", ReduceAsKernel, types,
          [](auto original, auto& context, auto& x, auto& target, auto* out) {
            if (UnlessLong(context, x, out)) original(context, x, target, out);
          });
  CORRECT("expand_grad", ExpandGradKernel, types,
          [](auto original, auto& context, auto& x, auto& out_grad, auto& shape, auto* x_grad) {
            if (UnlessLong(context, out_grad, x_grad))
              original(context, x, out_grad, shape, x_grad);
          });
  CORRECT("add_grad", AddGradKernel, types, GradientsOfSum(1));
  CORRECT("subtract_grad", SubtractGradKernel, types, GradientsOfSum(-1));
#if __has_include("paddle/phi/kernels/linear_v2_grad_kernel.h")
  CORRECT("linear_v2_grad", LinearV2GradKernel, types,
          [](auto original, auto& context, auto& x, auto& weight, auto& bias, auto& out_grad,
             bool transposed, auto* x_grad, auto* weight_grad, auto* bias_grad) {
            original(context, x, weight, bias, out_grad, transposed, x_grad, weight_grad,
                     UnlessLong(context, out_grad, bias_grad));
          });
#endif
}

}  // namespace paddle_kernels::fixes
