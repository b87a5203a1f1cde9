// Replays operators through the kernel library's loops.
//   kernels                 prints "vector" if the vector loops are chosen, or else "scalar"
//   kernels TRACE RESULTS   replays a trace
#include <map>

#include "engine/eager.h"
#include "replay.h"
#include "shapes.h"

using namespace paddle_kernels;
using replay::Always, replay::Array, replay::Operator, replay::Work;

const Loops* const loops = UsableLoops();

const std::map<std::string, Unary> kUnaryNames = {{"exp", kExp},
                                                  {"log", kLog},
                                                  {"sin", kSin},
                                                  {"cos", kCos},
                                                  {"tanh", kTanh},
                                                  {"sigmoid", kSigmoid},
                                                  {"relu", kRelu},
                                                  {"pow", kPow},
                                                  {"cube", kPow},
                                                  {"scale", kScale},
                                                  {"dropout", kScale},
                                                  {"relu6", kRelu6},
                                                  {"leaky_relu", kLeakyRelu},
                                                  {"silu", kSilu},
                                                  {"hardsigmoid", kHardSigmoid},
                                                  {"hardswish", kHardSwish},
                                                  {"gelu", kGelu},
                                                  {"gelu_tanh", kGeluTanh}};
const std::map<std::string, Binary> kBinaryNames = {
    {"add", kAdd}, {"subtract", kSubtract}, {"multiply", kMultiply}, {"divide", kDivide}};

template <typename T>
Work PrepareElements(const Operator& op, const ElementLoops<T>& elements) {
  const T* x = op.in[0].as<T>();
  T* out = op.out.as<T>();
  const int64_t count = op.out.count();
  if (kUnaryNames.count(op.name)) {
    const auto loop = elements.unary[kUnaryNames.at(op.name)];
    const T a = op.attributes.at(0), b = op.attributes.at(1);
    return Always([=] { loop(x, out, count, a, b); });
  }
  if (kBinaryNames.count(op.name)) {
    const auto loop = elements.binary[kBinaryNames.at(op.name)];
    const Array &left = op.in[0], &right = op.in[1];
    const Walk walk =
        Broadcast(left.shape.data(), left.rank(), right.shape.data(), right.rank()).value();
    return Always([=, y = right.as<T>()] { loop(x, y, out, walk); });
  }
  if (op.name != "softmax") return nullptr;
  const int64_t columns = op.out.size(-1);
  return [=, loop = elements.softmax] { return loop(x, out, count / columns, columns); };
}

// The attributes that follow the first are pairs of kernel sizes, strides, pads and dilations.
// `side` is 0 for the height and 1 for the width, which lie at `height_axis` and after it.
Axis Window(const Operator& op, int height_axis, int side) {
  return {op.in[0].size(height_axis + side),
          op.out.size(height_axis + side),
          op.integer(1 + side),
          op.integer(3 + side),
          op.integer(5 + side),
          op.integer(7 + side)};
}

Work PrepareLayer(const Operator& op) {
  const Array &in = op.in[0], &result = op.out;
  const float* x = in.as();
  float* out = result.as();
  const auto input = [&op](int place) { return op.in[place].as(); };

  if (op.name.find("conv2d") != std::string::npos) {
    const auto loop = op.name == "conv2d_transpose" ? engine::ConvolveTransposed : engine::Convolve;
    const engine::Convolution convolution{in.size(0),    in.size(1),       result.size(1),
                                          op.integer(0), Window(op, 2, 0), Window(op, 2, 1)};
    return [=] { return loop(x, input(1), out, convolution); };
  }
  if (op.name == "pool") {
    return [=, &op, &in] {
      return engine::PoolPlanes(x, out, static_cast<Pooling>(op.integer(0)), in.size(0),
                                Window(op, 1, 0), Window(op, 1, 1), in.size(3));
    };
  }
  if (op.name == "resize_nearest" || op.name == "resize_bilinear") {
    const engine::Resizing resizing{op.name == "resize_bilinear",
                                    op.integer(2) != 0,
                                    false,
                                    in.size(0) * in.size(1),
                                    {in.size(2), in.size(3)},
                                    {result.size(2), result.size(3)},
                                    {1 / op.attributes[0], 1 / op.attributes[1]}};
    return [=] { return engine::ResizePlanes(x, out, resizing); };
  }
  if (op.name == "batch_norm") {
    return [=, &op, &in] {
      return loops->batch_norm(x, input(1), input(2), input(3), input(4), op.attributes[0], out,
                               in.size(0), in.size(1), in.count(2));
    };
  }
  if (op.name == "layer_norm") {
    return Always([=, &op, &in] {
      loops->layer_norm(x, input(1), input(2), op.attributes[0], out, input(3), input(4),
                        in.count() / in.size(-1), in.size(-1));
    });
  }
  if (op.name != "transpose") return nullptr;
  const std::vector<int> order(op.attributes.begin(), op.attributes.end());
  const Walk walk = Transposition(in.shape.data(), order.data(), in.rank()).value();
  return Always([=] { loops->gather(x, out, walk); });
}

Work Prepare(const Operator& op) {
  if (op.out.element_bytes == sizeof(double)) return PrepareElements(op, loops->f64);
  const Work work = PrepareElements(op, loops->f32);
  return work ? work : PrepareLayer(op);
}

int main(int argc, char** argv) {
  if (argc < 3) {
    std::puts(loops && loops->has_vectors ? "vector" : "scalar");
  } else if (loops) {
    replay::Replay(argv[1], argv[2], Prepare);
  } else {
    replay::Fail("the loops may not run on this CPU");
  }
}
