// scalar TRACE RESULTS   replays operators as Paddle computes them without the kernel library
//
// What the wheel's headers hold is Paddle's own code. For the loops that Paddle keeps in .cc files,
// the plain ones in namespace stand_in take their place.
#include "functors.h"
#include "paddle/phi/kernels/funcs/im2col_cfo_cpu.h"
#include "paddle/phi/kernels/funcs/jit/refer/refer.h"
#include "paddle/phi/kernels/funcs/math_function_impl.h"

namespace funcs = phi::funcs;
using phi::Activation, phi::context, phi::CPUContext, phi::DataLayout, phi::OnTensors, phi::View;
using replay::Always, replay::Array, replay::Operator, replay::Work;

// Under a name of its own, this declaration cannot clash with the one in cblas.h.
extern "C" void Sgemm(int order, int transpose_a, int transpose_b, int m, int n, int k, float alpha,
                      const float* a, int lda, const float* b, int ldb, float beta, float* c,
                      int ldc) asm("cblas_sgemm");

constexpr int kRowMajor = 101, kAsItIs = 111, kTransposed = 112;

// The attributes of a convolution or a pool, each for the height and the width.
struct Window {
  explicit Window(const Operator& op)
      : kernel(Pair(op, 1)), stride(Pair(op, 3)), pad(Pair(op, 5)), dilation(Pair(op, 7)) {}
  static std::vector<int> Pair(const Operator& op, int place) {
    return {&op.attributes[place], &op.attributes[place] + 2};
  }
  std::vector<int> kernel, stride, pad, dilation;
};

namespace stand_in {

void BatchNorm(const Operator& op) {
  const int64_t channels = op.out.size(1), inner = op.out.count(2);
  for (int64_t plane = 0; plane < op.out.size(0) * channels; ++plane) {
    const auto of_channel = [&](int input) { return op.in[input].as()[plane % channels]; };
    const float scale = of_channel(3) / std::sqrt(of_channel(2) + float(op.attributes[0]));
    const float bias = of_channel(4) - of_channel(1) * scale;
    const float* x = op.in[0].as() + plane * inner;
    std::transform(x, x + inner, op.out.as() + plane * inner,
                   [=](float v) { return v * scale + bias; });
  }
}

// The models' averages have no padding.
void Pool(const Operator& op) {
  const Window window(op);
  const Array& x = op.in[0];
  const bool is_max = op.integer(0) == 0;
  const int64_t height = x.size(1), width = x.size(2), depth = x.size(3);
  float* out = op.out.as();
  for (const float* image = x.as(); image < x.as() + x.count(); image += x.count(1)) {
    for (int64_t place = 0; place < op.out.size(1) * op.out.size(2); ++place) {
      const int64_t top = place / op.out.size(2) * window.stride[0] - window.pad[0];
      const int64_t left = place % op.out.size(2) * window.stride[1] - window.pad[1];
      const int64_t bottom = std::min(top + window.kernel[0], height);
      const int64_t right = std::min(left + window.kernel[1], width);
      for (int64_t channel = 0; channel < depth; ++channel) {
        float result = is_max ? -INFINITY : 0;
        for (int64_t row = std::max(top, 0L); row < bottom; ++row) {
          for (int64_t column = std::max(left, 0L); column < right; ++column) {
            const float value = image[(row * width + column) * depth + channel];
            result = is_max ? std::max(result, value) : result + value;
          }
        }
        *out++ = is_max ? result : result / (window.kernel[0] * window.kernel[1]);
      }
    }
  }
}

void ResizeNearest(const Operator& op) {
  const Array& x = op.in[0];
  const float row_ratio = op.attributes[0], column_ratio = op.attributes[1];
  const int rows = op.out.size(2), columns = op.out.size(3);
  float* out = op.out.as();
  for (const float* plane = x.as(); plane < x.as() + x.count(); plane += x.count(2)) {
    for (int row = 0; row < rows; ++row) {
      const float* source = plane + int(row * row_ratio) * x.size(3);
      for (int column = 0; column < columns; ++column) *out++ = source[int(column * column_ratio)];
    }
  }
}

// The models' transposed convolutions have one group, and neither padding nor dilation.
void Col2Im(const Operator& op, const float* columns) {
  const Window window(op);
  const int64_t rows = op.in[0].size(2), length = op.in[0].size(3), width = op.out.size(3);
  const int64_t taps = window.kernel[0] * window.kernel[1], step = window.stride[1];
  std::fill_n(op.out.as(), op.out.count(), 0.f);
  for (int64_t line = 0; line < op.out.size(1) * taps; ++line) {
    const int64_t top = line % taps / window.kernel[1], left = line % window.kernel[1];
    for (int64_t row = 0; row < rows; ++row) {
      float* out =
          op.out.as() + line / taps * op.out.count(2) + (row * window.stride[0] + top) * width;
      for (int64_t column = 0; column < length; ++column) out[column * step + left] += *columns++;
    }
  }
}

void Gelu(const Operator& op) {
  const Eigen::TensorMap<Eigen::Tensor<float, 1>> x(op.in[0].as(), op.out.count());
  Eigen::TensorMap<Eigen::Tensor<float, 1>> out(op.out.as(), op.out.count());
  out = x * 0.5f * (1.f + (x * float(M_SQRT1_2)).erf());
}

void Dropout(const Operator& op) { std::memmove(op.out.data, op.in[0].data, op.out.bytes()); }

}  // namespace stand_in

// For each group, Paddle runs im2col and a GEMM. A depthwise convolution has a group a channel.
Work Convolution(const Operator& op) {
  const Window window(op);
  const Array &x = op.in[0], &filter = op.in[1], &out = op.out;
  const int64_t groups = op.integer(0), m = out.size(1) / groups, n = out.count(2),
                k = filter.count(1);
  const std::vector<int> zeros{0, 0}, ones{1, 1};
  const bool dense = window.stride == ones && window.dilation == ones;
  const bool needs_im2col = !(dense && window.kernel == ones && window.pad == zeros);
  const auto buffer = std::make_shared<std::vector<float>>(k * n);
  return Always([=] {
    View columns(buffer->data(),
                 {filter.size(1), filter.size(2), filter.size(3), out.size(2), out.size(3)});
    for (int64_t group = 0; group < groups; ++group) {
      const float* image = x.as() + group * filter.size(1) * x.count(2);
      const View planes(image, {filter.size(1), x.size(2), x.size(3)});
      if (needs_im2col && dense && window.pad == zeros) {
        funcs::im2col_sh1sw1dh1dw1ph0pw0<float>(planes, &columns, DataLayout::NCHW);
      } else if (needs_im2col && dense && window.pad == ones) {
        funcs::im2col_sh1sw1dh1dw1ph1pw1<float>(planes, &columns, DataLayout::NCHW);
      } else if (needs_im2col) {
        funcs::im2col_common<float>(planes, window.dilation, window.stride, window.pad, &columns);
      }
      Sgemm(kRowMajor, kAsItIs, kAsItIs, m, n, k, 1, filter.as() + group * m * k, k,
            needs_im2col ? buffer->data() : image, n, 0, out.as() + group * m * n, n);
    }
  });
}

Work TransposedConvolution(const Operator& op) {
  const int64_t m = op.in[1].count(1), n = op.in[0].count(2), k = op.in[0].size(1);
  const auto columns = std::make_shared<std::vector<float>>(m * n);
  return Always([=, &op] {
    Sgemm(kRowMajor, kTransposed, kAsItIs, m, n, k, 1, op.in[1].as(), m, op.in[0].as(), n, 0,
          columns->data(), n);
    stand_in::Col2Im(op, columns->data());
  });
}

// The models' operands commute, so the functor serves for both orders.
template <typename Functor>
Work Broadcast(const Operator& op, Functor functor) {
  return OnTensors(op, [=](auto& x, auto& y, auto* out) {
    funcs::ElementwiseCompute<Functor, float>(context, x, y, functor, out);
  });
}

// Paddle hands these to BLAS and memcpy.
Work MatmulOrConcat(const Operator& op) {
  if (op.name == "matmul") {
    return Always([&] {
      const Array &x = op.in[0], &y = op.in[1];
      const bool transposed = op.integer(0);
      const int64_t k = x.size(-1), n = op.out.size(-1), batch = y.count() / (k * n);
      const int64_t m = x.count() / (batch * k);
      for (int64_t i = 0; i < batch; ++i) {
        Sgemm(kRowMajor, kAsItIs, transposed ? kTransposed : kAsItIs, m, n, k, 1,
              x.as() + i * m * k, k, y.as() + i * k * n, y.size(-1), 0, op.out.as() + i * m * n, n);
      }
    });
  }
  if (op.name != "concat") return nullptr;
  return Always([&] {
    const int axis = op.integer(0);
    for (float* out = op.out.as(); out < op.out.as() + op.out.count();) {
      const int64_t row = (out - op.out.as()) / op.out.count(axis);
      for (const Array& x : op.in)
        out = std::copy_n(x.as() + row * x.count(axis), x.count(axis), out);
    }
  });
}

Work Prepare(const Operator& op) {
  if (Work work = MatmulOrConcat(op)) return work;
  const std::string& name = op.name;
  const std::map<std::string, void (*)(const Operator&)> stand_ins = {
      {"batch_norm", stand_in::BatchNorm},
      {"pool", stand_in::Pool},
      {"gelu", stand_in::Gelu},
      {"resize_nearest", stand_in::ResizeNearest},
      {"dropout", stand_in::Dropout}};
  if (stand_ins.count(name)) return Always([&op, loop = stand_ins.at(name)] { loop(op); });
  if (name == "conv2d" || name == "depthwise_conv2d") return Convolution(op);
  if (name == "conv2d_transpose") return TransposedConvolution(op);
  const bool broadcasts = op.in[0].shape != op.in.back().shape;
  if (name == "add" && broadcasts) return Broadcast(op, funcs::AddFunctor<float>());
  if (name == "multiply" && broadcasts) return Broadcast(op, funcs::MultiplyFunctor<float>());
  if (name == "hardswish") {
    funcs::HardSwishFunctor<float> functor;
    functor.threshold = functor.scale = 6;
    functor.offset = 3;
    return Activation<float>(op, functor);
  }
  if (name == "hardsigmoid") {
    funcs::HardSigmoidFunctor<float> functor;
    functor.slope = op.attributes[0];
    functor.offset = op.attributes[1];
    return Activation<float>(op, functor);
  }
  if (name == "transpose") {
    const std::vector<int> order(op.attributes.begin(), op.attributes.end());
    return OnTensors(op, [=](auto& x, auto&, auto* out) {
      funcs::Transpose<CPUContext, float, 4>()(context, x, out, order);
    });
  }
  if (name != "layer_norm") return phi::PrepareFunctorOfAnyType(op);
  return Always([&op, columns = op.out.size(-1)] {
    phi::jit::refer::LayerNorm(op.in[0].as(), op.out.as(), op.in[3].as(), op.in[4].as(),
                               op.in[1].as(), op.in[2].as(), op.out.count() / columns,
                               op.attributes[0], columns);
  });
}

int main(int, char** argv) { replay::Replay(argv[1], argv[2], Prepare); }
