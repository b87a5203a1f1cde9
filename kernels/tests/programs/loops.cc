// Runs eager mode's loops and nodes on random shapes, in arrays with no spare byte, against plain
// scalar loops. It is meant for AddressSanitizer, and also covers sizes at which the loops split
// their work.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <random>

#include "engine/eager.h"
#include "shapes.h"

using namespace paddle_kernels;
using engine::Convolution;
using Floats = std::vector<float>;
using Shape = std::vector<int64_t>;

namespace {

const Loops* const loops = UsableLoops();
std::mt19937 generator;

int64_t Between(int64_t low, int64_t high) { return low + generator() % (high - low + 1); }
int64_t Length() { return Between(1, Between(0, 3) ? 20 : 150); }

// Small integers, so that sums are exact in any order.
template <typename T = float>
std::vector<T> Random(int64_t count, int low = -4) {
  std::vector<T> values(count);
  for (T& value : values) value = Between(low, 4);
  return values;
}

void Require(bool condition, const char* what) {
  if (condition) return;
  std::printf("failed: %s\n", what);
  std::exit(1);
}

template <typename T>
void RequireClose(const std::vector<T>& ours, const std::vector<T>& expected, const char* loop,
                  double margin = 0) {
  for (size_t i = 0; i < ours.size(); ++i) {
    Require(std::abs(ours[i] - expected[i]) <= margin + 1e-5 * (1 + std::abs(expected[i])), loop);
  }
}

Axis RandomAxis(int64_t length, int64_t most_dilation) {
  Axis axis{0, 0, Between(1, 5), Between(1, 3), Between(0, 3), Between(1, most_dilation)};
  const int64_t reach = (axis.kernel - 1) * axis.dilation + 1, padding = axis.pad + Between(0, 3);
  axis.in = std::max(length, reach - padding);
  axis.out = (axis.in + padding - reach) / axis.stride + 1;
  return axis;
}

// Calls f(output, input, tap) wherever a window meets the image.
template <class F>
void ForEachTap(const Axis& height, const Axis& width, F f) {
  for (int64_t output = 0; output < height.out * width.out; ++output) {
    for (int64_t tap = 0; tap < height.kernel * width.kernel; ++tap) {
      const int64_t y =
          output / width.out * height.stride + tap / width.kernel * height.dilation - height.pad;
      const int64_t x =
          output % width.out * width.stride + tap % width.kernel * width.dilation - width.pad;
      if (y >= 0 && y < height.in && x >= 0 && x < width.in) f(output, y * width.in + x, tap);
    }
  }
}

// A transposed convolution with the same filter maps the output's shape back to the input's.
void CheckConvolution(const Convolution& c, double margin = 0) {
  const int64_t ins = c.in_channels / c.groups, outs = c.out_channels / c.groups;
  const int64_t in_plane = c.height.in * c.width.in, out_plane = c.height.out * c.width.out;
  const int64_t taps = c.height.kernel * c.width.kernel;
  const Floats x = Random(c.batch * c.in_channels * in_plane);
  const Floats y = Random(c.batch * c.out_channels * out_plane);
  const Floats filter = Random(c.out_channels * ins * taps);
  Floats forward(y.size()), backward(x.size());
  ForEachTap(c.height, c.width, [&](int64_t output, int64_t input, int64_t tap) {
    for (int64_t to = 0; to < c.batch * c.out_channels; ++to) {
      for (int64_t i = 0; i < ins; ++i) {
        const int64_t from = to / outs * ins + i;
        const float weight = filter[(to % c.out_channels * ins + i) * taps + tap];
        forward[to * out_plane + output] += weight * x[from * in_plane + input];
        backward[from * in_plane + input] += weight * y[to * out_plane + output];
      }
    }
  });
  Floats out(y.size(), NAN), back(x.size(), NAN);
  Require(engine::Convolve(x.data(), filter.data(), out.data(), c), "convolve declined");
  RequireClose(out, forward, "convolve", margin);
  Convolution reversed{c.batch, c.out_channels, c.in_channels, c.groups, c.height, c.width};
  for (Axis* axis : {&reversed.height, &reversed.width}) std::swap(axis->in, axis->out);
  Require(engine::ConvolveTransposed(y.data(), filter.data(), back.data(), reversed),
          "convolve_transposed declined");
  RequireClose(back, backward, "convolve_transposed");
}

void CheckRandomConvolution() {
  const int64_t groups = Between(1, 3), channels = Length();
  const Axis height = RandomAxis(Between(1, 12), 3), width = RandomAxis(Between(1, 30), 3);
  const auto pointwise = [](const Axis& axis) { return Axis{axis.in, axis.in, 1, 1, 0, 1}; };
  Convolution c{Between(1, 2),
                groups * Between(1, 2),
                groups * Between(1, Between(0, 2) ? 6 : 20),
                groups,
                height,
                width};
  CheckConvolution(c);
  CheckConvolution({1, channels % 20 + 1, channels % 20 + 1, channels % 20 + 1, height, width});
  c.height = pointwise(height), c.width = pointwise(width);
  CheckConvolution(c);
  // These windows tile the image.
  const auto tiled = [](const Axis& axis) {
    return Axis{axis.out * axis.stride, axis.out, axis.stride, axis.stride, 0, 1};
  };
  CheckConvolution({c.batch, c.in_channels, 3 * c.out_channels, 1, tiled(height), tiled(width)});
}

// This is 8 ULP of the sum of the terms' sizes, which is about 1,500 in the layers below.
constexpr double kWinogradMargin = 1e-3;

// Has enough channels and pixels for Winograd's method, whose sums are not exact.
Convolution RandomWinogradLayer() {
  const auto axis = [](int64_t out) {
    const int64_t before = Between(0, 2), after = Between(0, 2);
    return Axis{out + 2 - before - after, out, 3, 1, before, 1};
  };
  return {Between(1, 2),         Between(16, 35),      Between(16, 37), 1,
          axis(Between(12, 16)), axis(Between(12, 19))};
}

// Winograd's method computes 16 outputs together, but a huge pixel may reach only its own windows.
void CheckOutputsKeepToTheirWindows(float huge) {
  const Convolution c = RandomWinogradLayer();
  const int64_t plane = c.height.out * c.width.out,
                pixel = Between(0, c.height.in * c.width.in - 1);
  Floats x = Random(c.batch * c.in_channels * c.height.in * c.width.in);
  const Floats filter = Random(c.out_channels * c.in_channels * 9);
  Floats expected(c.batch * c.out_channels * plane), out = expected;
  Require(engine::Convolve(x.data(), filter.data(), expected.data(), c), "convolve declined");
  x[pixel] = huge;
  Require(engine::Convolve(x.data(), filter.data(), out.data(), c), "convolve declined");
  ForEachTap(c.height, c.width, [&](int64_t output, int64_t input, int64_t) {
    for (int64_t i = 0; input == pixel && i < c.out_channels; ++i)
      out[i * plane + output] = expected[i * plane + output];
  });
  RequireClose(out, expected, "an output outside the huge pixel's windows", 2 * kWinogradMargin);
}

void CheckHugeWindowsAreDeclined() {
  const Axis axis{1, 1, 3, 1, 16000, 16000};
  const Floats x = Random(2), filter = Random(18);
  Floats out(2);
  const Convolution c{1, 2, 1, 1, axis, axis};
  Require(!engine::Convolve(x.data(), filter.data(), out.data(), c), "scratch limit");
  Require(!engine::ConvolveTransposed(x.data(), filter.data(), out.data(), c), "scratch limit");
}

void CheckMatmul() {
  const auto side = [] { return Between(1, Between(0, 2) ? 40 : Between(0, 1) ? 3 : 300); };
  const int64_t m = side(), n = side(), k = Between(1, 70);
  const bool flip_x = Between(0, 1), flip_y = Between(0, 1);
  const Floats x = Random(m * k), y = Random(k * n);
  Floats out(m * n, NAN), expected(m * n);
  for (int64_t i = 0; i < m * n; ++i) {
    for (int64_t step = 0, row = i / n, column = i % n; step < k; ++step) {
      expected[i] += x[flip_x ? step * m + row : row * k + step] *
                     y[flip_y ? column * k + step : step * n + column];
    }
  }
  using engine::Shape;
  Require(engine::MultiplyMatrices(x.data(), flip_x ? Shape{k, m} : Shape{m, k}, flip_x, y.data(),
                                   flip_y ? Shape{n, k} : Shape{k, n}, flip_y, out.data()),
          "matmul declined");
  RequireClose(out, expected, "matmul");
}

// Returns whether the loop took the case.
bool CheckPool() {
  Axis height = RandomAxis(Between(1, 20), 1), width = RandomAxis(Length(), 1);
  if (!Between(0, 5)) {
    for (Axis* axis : {&height, &width}) *axis = {axis->in, 1, axis->in, 1, 0, 1};
  }
  const int64_t depth = Between(0, 2) ? 1 : Between(2, 70), planes = Between(1, depth > 1 ? 2 : 20);
  const int64_t in_plane = height.in * width.in, out_plane = height.out * width.out;
  const bool is_max = Between(0, 1);
  const Floats x = Random(planes * in_plane * depth);
  Floats out(planes * out_plane * depth, NAN), expected(out.size(), is_max ? -9 : 0),
      counts(out_plane);
  const Pooling pooling = is_max ? kMax : kAverageWithoutPadding;
  if (!engine::PoolPlanes(x.data(), out.data(), pooling, planes, height, width, depth))
    return false;
  ForEachTap(height, width, [&](int64_t output, int64_t, int64_t) { ++counts[output]; });
  ForEachTap(height, width, [&](int64_t output, int64_t input, int64_t) {
    for (int64_t i = 0; i < planes * depth; ++i) {
      const float value = x[(i / depth * in_plane + input) * depth + i % depth];
      float& total = expected[(i / depth * out_plane + output) * depth + i % depth];
      total = is_max ? std::max(total, value) : total + value / counts[output];
    }
  });
  RequireClose(out, expected, "pool");
  return true;
}

void CheckResize() {
  engine::Resizing r{
      true, false, false, 2, {Between(1, 9), Length()}, {Between(2, 9), Length() + 1}, {}};
  const auto table = [&](int i) {
    return SampleTable::Linear(r.in[i], r.out[i], 1.f * r.in[i] / r.out[i], false);
  };
  const SampleTable tables[] = {table(0), table(1)};
  const Samples rows = tables[0].samples(), columns = tables[1].samples();
  const Floats x = Random(2 * rows.in * columns.in);
  Floats out(2 * rows.out * columns.out), nearest, bilinear;
  for (int64_t i = 0; i < 2 * rows.out; ++i) {
    for (int64_t j = 0; j < columns.out; ++j) {
      const auto row = [&](const int32_t* of) {
        return &x[(i / rows.out * rows.in + of[i % rows.out]) * columns.in];
      };
      const auto blend = [](float a, float b, float weight) { return a + (b - a) * weight; };
      const auto across = [&](const float* from) {
        return blend(from[columns.first[j]], from[columns.second[j]], columns.weight[j]);
      };
      nearest.push_back(row(rows.first)[columns.first[j]]);
      bilinear.push_back(
          blend(across(row(rows.first)), across(row(rows.second)), rows.weight[i % rows.out]));
    }
  }
  for (const bool is_bilinear : {false, true}) {
    r.bilinear = is_bilinear;
    Require(engine::ResizePlanes(x.data(), out.data(), r), "resize declined");
    RequireClose(out, is_bilinear ? bilinear : nearest, "resize");
  }
}

int64_t Count(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies<>());
}

Shape RandomShape() {
  Shape shape(Between(1, 4));
  for (int64_t& size : shape) size = Between(1, 3);
  shape[Between(0, shape.size() - 1)] = Length();
  shape.back() = Length();
  return shape;
}

// The offset, in an array of the shape `from`, of the element `index` of its transpose by `order`.
int64_t Source(int64_t index, const Shape& shape, const Shape& from,
               const std::vector<int>& order) {
  int64_t place[kMaxRank], source = 0;
  for (int axis = shape.size() - 1; axis >= 0; index /= shape[axis--])
    place[order[axis]] = index % shape[axis];
  for (size_t axis = 0; axis < from.size(); ++axis)
    source = source * from[axis] + place[axis] % from[axis];
  return source;
}

std::vector<int> InOrder(int rank) {
  std::vector<int> order(rank);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

void CheckTranspose() {
  const Shape from = RandomShape();
  auto order = InOrder(from.size());
  std::shuffle(order.begin(), order.end(), generator);
  Shape to;
  for (const int axis : order) to.push_back(from[axis]);
  const Floats x = Random(Count(from));
  Floats out(x.size(), NAN), expected(x.size());
  for (size_t i = 0; i < x.size(); ++i) expected[i] = x[Source(i, to, from, order)];
  loops->gather(x.data(), out.data(), *Transposition(from.data(), order.data(), from.size()));
  RequireClose(out, expected, "gather");
}

template <typename T>
void CheckBinary(const ElementLoops<T>& element_loops) {
  const Shape shape = RandomShape();
  Shape shapes[] = {shape, shape};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (Between(0, 1)) shapes[Between(0, 1)][axis] = 1;
  }
  const auto x = Random<T>(Count(shapes[0])), y = Random<T>(Count(shapes[1]), 1);
  const auto order = InOrder(shape.size());
  const int op = Between(0, kBinaryCount - 1);
  std::vector<T> out(Count(shape), NAN), expected(out.size());
  for (size_t i = 0; i < out.size(); ++i) {
    const T a = x[Source(i, shape, shapes[0], order)], b = y[Source(i, shape, shapes[1], order)];
    expected[i] = op == kAdd ? a + b : op == kSubtract ? a - b : op == kMultiply ? a * b : a / b;
  }
  const auto walk = Broadcast(shapes[0].data(), shape.size(), shapes[1].data(), shape.size());
  element_loops.binary[op](x.data(), y.data(), out.data(), *walk);
  RequireClose(out, expected, "binary");
}

// Other tests judge the values. Here, an element's result must not depend on its place.
template <typename T>
void CheckUnary(const ElementLoops<T>& element_loops) {
  const auto x = Random<T>(Length(), 1);
  const T a = Between(-6, 6) / T{2};
  for (const auto loop : element_loops.unary) {
    if (!loop) continue;
    std::vector<T> out(x.size(), NAN), singly(x.size());
    loop(x.data(), out.data(), x.size(), a, 1);
    for (size_t i = 0; i < x.size(); ++i) loop(&x[i], &singly[i], 1, a, 1);
    Require(out == singly, "unary");
  }
}

template <typename T>
void CheckSoftmax(const ElementLoops<T>& element_loops) {
  const int64_t rows = Between(1, 30), columns = Between(0, 30) ? Length() : 2500;
  auto x = Random<T>(rows * columns), expected = x;
  for (auto row = expected.begin(); row != expected.end(); row += columns) {
    std::for_each(row, row + columns, [](T& value) { value = std::exp(value); });
    const T sum = std::accumulate(row, row + columns, 0.0);
    std::for_each(row, row + columns, [&](T& value) { value /= sum; });
  }
  Require(element_loops.softmax(x.data(), x.data(), rows, columns), "softmax declined");
  RequireClose(x, expected, "softmax");
}

void CheckNorms() {
  const int64_t rows = Between(1, 30), columns = Length(), inner = Between(0, 1) ? 1 : Length();
  const Floats scale = Random(columns), bias = Random(columns), x = Random(rows * columns);
  Floats out(x.size()), mean(rows), variance(rows), expected(x.size());
  loops->layer_norm(x.data(), scale.data(), bias.data(), 1, out.data(), mean.data(),
                    variance.data(), rows, columns);
  for (int64_t row = 0; row < rows; ++row) {
    const float* in = &x[row * columns];
    const double centre = std::accumulate(in, in + columns, 0.0) / columns;
    const double spread = std::inner_product(in, in + columns, in, 0.0) / columns - centre * centre;
    RequireClose<double>({mean[row], variance[row]}, {centre, spread}, "layer_norm's statistics");
    for (int64_t i = 0; i < columns; ++i) {
      expected[row * columns + i] = (in[i] - centre) / std::sqrt(spread + 1) * scale[i] + bias[i];
    }
  }
  RequireClose(out, expected, "layer_norm");

  const Floats means = Random(columns), variances = Random(columns, 0);
  const int64_t outer = columns * inner < 64 ? Between(1, 600) : 2;
  out = expected = Random(outer * columns * inner);
  for (size_t i = 0; i < out.size(); ++i) {
    const int64_t c = i / inner % columns;
    expected[i] = (out[i] - means[c]) / std::sqrt(variances[c] + 1) * scale[c] + bias[c];
  }
  Require(loops->batch_norm(out.data(), means.data(), variances.data(), scale.data(), bias.data(),
                            1, out.data(), outer, columns, inner),
          "batch_norm declined");
  RequireClose(out, expected, "batch_norm");
}

}  // namespace

int main(int, char** arguments) {
  if (!loops) {
    std::printf("The loops cannot run: %s.\n", WhyNoLoops());
    return 77;
  }
  const int rounds = std::atoi(arguments[1]);
  int pools = 0;
  for (int round = 0; round < rounds; ++round) {
    engine::SetEagerThreads(Between(1, 3));
    CheckRandomConvolution();
    if (round % 20 == 0) {
      CheckConvolution(RandomWinogradLayer(), kWinogradMargin);
      CheckOutputsKeepToTheirWindows(round % 40 ? NAN : 1e20);
    }
    CheckMatmul(), CheckMatmul();
    for (int i = 0; i < 4; ++i) pools += CheckPool();
    CheckResize();
    CheckTranspose();
    CheckNorms();
    CheckBinary(loops->f32), CheckBinary(loops->f64);
    CheckUnary(loops->f32), CheckUnary(loops->f64);
    CheckSoftmax(loops->f32), CheckSoftmax(loops->f64);
  }
  Require(pools > rounds / 2, "pool declined nearly every case");
  // These are large enough to go in several parts: of a batch, of groups, and of planes.
  const Axis sparse{96, 24, 2, 4, 0, 1};
  CheckConvolution({4, 3, 2, 1, sparse, sparse});
  CheckConvolution({2, 10, 5, 5, sparse, sparse});
  CheckConvolution({2, 35, 35, 35, sparse, sparse});
  CheckHugeWindowsAreDeclined();
  std::puts("done");
}
