// Paddle raises every logit to at least 64 below the largest of its line.
#pragma once

#include "long_sums.h"
#include "paddle/phi/kernels/cross_entropy_kernel.h"
#include "paddle/phi/kernels/log_softmax_grad_kernel.h"
#include "paddle/phi/kernels/log_softmax_kernel.h"
#include "paddle/phi/kernels/softmax_kernel.h"

namespace paddle_kernels::fixes {

constexpr int kCutOff = 64;
// A little more than exp(-kCutOff).
constexpr double kLargestCutProbability = 2e-28;
// In a longer line, Paddle's float32 total is too coarse for its terms.
constexpr int64_t kLongLine = 1 << 16;
// The time of Paddle's log_softmax grows with the square of a line's length.
constexpr int64_t kShortLine = 64;

// The lines of a tensor along one axis.
struct Lines {
  Lines(const DenseTensor& x, int axis) {
    const int rank = x.dims().size();
    if (x.numel() == 0 || axis < -rank || axis >= rank) return;
    axis = (axis + rank) % rank;
    length = x.dims()[axis];
    count = x.numel() / length;
    while (++axis < rank) step *= x.dims()[axis];
  }

  int64_t Start(int64_t line) const { return line / step * step * length + line % step; }

  // Calls `visit` with the position of each element of the line.
  template <class Visit>
  void Walk(int64_t line, Visit visit) const {
    for (int64_t i = 0, at = Start(line); i < length; ++i, at += step) visit(at);
  }

  int64_t count = 0, length = 0, step = 1;
};

// What softmax needs to know of one line.
template <class T>
struct Logits {
  Logits(const T* x, const Lines& lines, int64_t line) : x(x), lines(lines), line(line) {
    lines.Walk(line, [&](int64_t at) {
      largest = std::max(largest, x[at]);
      smallest = std::min(smallest, x[at]);
    });
  }

  // A line that is masked out whole keeps Paddle's result, on which models may rely.
  bool IsWrongInPaddle() const {
    return std::isfinite(largest) && (largest - smallest > kCutOff || lines.length > kLongLine);
  }

  // Masks are common, and the C library is slow to report their underflow.
  T Exp(int64_t at) const { return x[at] - largest < -750 ? 0 : std::exp(x[at] - largest); }

  T LogOfTotal() const {
    double total = 0;
    lines.Walk(line, [&](int64_t at) { total += Exp(at); });
    return std::log(total);
  }

  // Returns the logarithm of the total.
  T Softmax(T* out) const {
    double total = 0;
    lines.Walk(line, [&](int64_t at) { total += out[at] = Exp(at); });
    lines.Walk(line, [&, inverse = T(1 / total)](int64_t at) { out[at] *= inverse; });
    return std::log(total);
  }

  const T* x;
  const Lines& lines;
  int64_t line;
  T largest = -INFINITY, smallest = INFINITY;
};

// A quick test, which most tensors pass.
inline bool IsRightInPaddle(const DenseTensor& x, const Lines& lines) {
  return lines.count == 0 || (lines.length <= kLongLine && WithRealType(x, [&](auto zero) {
                                using T = decltype(zero);
                                const T* values = x.data<T>();
                                return !Any(values, x.numel(), [first = values[0]](T value) {
                                  return !(std::abs(value - first) <= kCutOff / 2);
                                });
                              }));
}

// Runs Paddle's kernel, which checks the arguments, and then `repair` on each line that it gets
// wrong.
template <class Run, class Repair>
void RunAndRepair(const CPUContext& context, const DenseTensor& x, int axis, const DenseTensor& out,
                  Run run, Repair repair) {
  const Lines lines(x, axis);
  const bool in_place = x.IsSharedWith(out);
  if (lines.count == 0 || (in_place && IsRightInPaddle(x, lines))) return run();
  const DenseTensor kept = in_place ? CopyOf(context, x) : x;
  run();
  WithRealType(x, [&](auto zero) {
    using T = decltype(zero);
    const auto may_be_cut = [](T probability) { return probability < T(kLargestCutProbability); };
    if (lines.length <= kLongLine && !Any(out.data<T>(), x.numel(), may_be_cut)) return;
    for (int64_t line = 0; line < lines.count; ++line) {
      const Logits logits(kept.data<T>(), lines, line);
      if (logits.IsWrongInPaddle()) repair(logits, zero);
    }
  });
}

inline int64_t LabelAt(const DenseTensor& labels, int64_t at) {
  switch (labels.dtype()) {
    case DataType::BOOL:
      return labels.data<bool>()[at];
    case DataType::UINT8:
      return labels.data<uint8_t>()[at];
    case DataType::INT8:
      return labels.data<int8_t>()[at];
    case DataType::INT16:
      return labels.data<int16_t>()[at];
    case DataType::INT32:
      return labels.data<int32_t>()[at];
    case DataType::FLOAT32:
      return labels.data<float>()[at];
    case DataType::FLOAT64:
      return labels.data<double>()[at];
    default:
      return labels.data<int64_t>()[at];
  }
}

template <class T>
T Loss(const Logits<T>& logits, T log_of_total, const DenseTensor& labels, bool soft, int ignored) {
  const auto surprise = [&](int64_t at) { return logits.largest - logits.x[at] + log_of_total; };
  const Lines& lines = logits.lines;
  if (!soft) {
    const int label = LabelAt(labels, logits.line);
    return label == ignored ? 0 : surprise(lines.Start(logits.line) + label * lines.step);
  }
  double loss = 0;
  lines.Walk(logits.line, [&, weights = labels.data<T>()](int64_t at) {
    // A class that is masked out has an infinite surprise, and no weight.
    if (weights[at] != 0) loss += weights[at] * surprise(at);
  });
  return loss;
}

inline void CorrectSoftmax() {
  const std::vector types{DataType::FLOAT32, DataType::FLOAT64};
  CORRECT("softmax", SoftmaxKernel, types,
          [](auto original, auto& context, auto& x, int axis, DenseTensor* out) {
            RunAndRepair(
                context, x, axis, *out, [&] { original(context, x, axis, out); },
                [&](auto& logits, auto zero) { logits.Softmax(out->data<decltype(zero)>()); });
          });
  CORRECT("cross_entropy_with_softmax", CrossEntropyWithSoftmaxKernel, types,
          [](auto original, auto& context, auto& x, auto& labels, bool soft, bool use_softmax,
             bool stable, int ignored, int axis, DenseTensor* softmax, DenseTensor* loss) {
            const auto run = [&] {
              original(context, x, labels, soft, use_softmax, stable, ignored, axis, softmax, loss);
            };
            if (!use_softmax) return run();
            RunAndRepair(context, x, axis, *softmax, run, [&](auto& logits, auto zero) {
              using T = decltype(zero);
              const T log_of_total = logits.Softmax(softmax->data<T>());
              loss->data<T>()[logits.line] = Loss(logits, log_of_total, labels, soft, ignored);
            });
          });
  CORRECT("log_softmax", LogSoftmaxKernel, types,
          [](auto original, const CPUContext& context, const DenseTensor& x, int axis, auto* out) {
            const Lines lines(x, axis);
            if (lines.length <= kShortLine && IsRightInPaddle(x, lines)) {
              return original(context, x, axis, out);
            }
            WithRealType(x, [&](auto zero) {
              using T = decltype(zero);
              T* result = context.Alloc<T>(out);
              for (int64_t line = 0; line < lines.count; ++line) {
                const Logits logits(x.data<T>(), lines, line);
                lines.Walk(line, [&, log_of_total = logits.LogOfTotal()](int64_t at) {
                  result[at] = logits.x[at] - logits.largest - log_of_total;
                });
              }
            });
          });
  CORRECT("log_softmax_grad", LogSoftmaxGradKernel, types,
          [](auto original, const CPUContext& context, const DenseTensor& out,
             const DenseTensor& out_grad, int axis, auto* x_grad) {
            const Lines lines(out, axis);
            if (lines.length <= kShortLine) return original(context, out, out_grad, axis, x_grad);
            WithRealType(out, [&](auto zero) {
              using T = decltype(zero);
              const T *y = out.data<T>(), *dy = out_grad.data<T>();
              T* dx = context.Alloc<T>(x_grad);
              for (int64_t line = 0; line < lines.count; ++line) {
                double total = 0;
                lines.Walk(line, [&](int64_t at) { total += dy[at]; });
                lines.Walk(line, [&](int64_t at) { dx[at] = dy[at] - std::exp(y[at]) * total; });
              }
            });
          });
}

}  // namespace paddle_kernels::fixes
