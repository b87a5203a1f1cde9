// Runs every loop on random shapes, in arrays with no spare byte, against plain scalar loops.
// It is meant for AddressSanitizer, and also covers sizes at which the loops split their work.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <random>

#include "shapes.h"

using namespace paddle_kernels;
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
void RequireClose(const std::vector<T>& ours, const std::vector<T>& expected, const char* loop) {
  for (size_t i = 0; i < ours.size(); ++i) {
    Require(std::abs(ours[i] - expected[i]) <= 1e-5 * (1 + std::abs(expected[i])), loop);
  }
}

int64_t products = 0;

void PlainGemm(int, int transpose_a, int, int m, int n, int k, float, const float* a, int lda,
               const float* b, int ldb, float, float* c, int ldc) {
  products += int64_t{m} * n * k;
  for (int i = 0; i < m; ++i) {
    std::fill_n(c + i * ldc, n, 0);
    for (int step = 0; step < k; ++step) {
      const float factor = transpose_a == 112 ? a[step * lda + i] : a[i * lda + step];
      for (int j = 0; j < n; ++j) c[i * ldc + j] += factor * b[step * ldb + j];
    }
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
// Returns the products that BLAS was asked for, as a share of those that the definition has.
double CheckConvolution(const Convolution& c) {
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
  products = 0;
  Require(loops->convolve(x.data(), filter.data(), out.data(), c, PlainGemm), "convolve declined");
  const double share = 1.0 * products / (out.size() * ins * taps);
  RequireClose(out, forward, "convolve");
  Convolution reversed{c.batch, c.out_channels, c.in_channels, c.groups, c.height, c.width};
  for (Axis* axis : {&reversed.height, &reversed.width}) std::swap(axis->in, axis->out);
  Require(loops->convolve_transposed(y.data(), filter.data(), back.data(), reversed, PlainGemm),
          "convolve_transposed declined");
  RequireClose(back, backward, "convolve_transposed");
  return share;
}

void CheckRandomConvolution() {
  const int64_t groups = Between(1, 3);
  CheckConvolution({Between(1, 2), groups * Between(1, 2), groups * Between(1, 6), groups,
                    RandomAxis(Between(1, 12), 3), RandomAxis(Length(), 3)});
}

void CheckConvolutionInTiles() {
  const auto axis = [](int64_t out) {
    const int64_t before = Between(0, 3), after = Between(0, 3);
    return Axis{out + 2 - before - after, out, 3, 1, before, 1};
  };
  const int64_t images = Between(1, 2), groups = Between(1, 3 - images);
  const double share =
      CheckConvolution({images, groups * Between(32, 35), groups * Between(16, 37), groups,
                        axis(Between(14, 19)), axis(Between(14, Between(0, 2) ? 19 : 70))});
  Require(share < 0.6, "the tiles saved no products");
}

void CheckHugeWindowsAreDeclined() {
  const Axis axis{1, 1, 3, 1, 16000, 16000};
  const Floats x = Random(2), filter = Random(18);
  Floats out(2);
  for (const int64_t groups : {1, 2}) {
    const Convolution c{1, 2, groups, groups, axis, axis};
    Require(!loops->convolve(x.data(), filter.data(), out.data(), c, PlainGemm), "scratch limit");
    Require(!loops->convolve_transposed(x.data(), filter.data(), out.data(), c, PlainGemm),
            "scratch limit");
  }
}

// Returns whether the loop took the case.
bool CheckPool() {
  Axis height = RandomAxis(Between(1, 20), 1), width = RandomAxis(Length(), 1);
  if (!Between(0, 5)) {
    for (Axis* axis : {&height, &width}) *axis = {axis->in, 1, axis->in, 1, 0, 1};
  }
  const int64_t planes = Between(1, 2), depth = Between(0, 2) ? 1 : Between(2, 70);
  const int64_t in_plane = height.in * width.in, out_plane = height.out * width.out;
  const bool is_max = Between(0, 1);
  const Floats x = Random(planes * in_plane * depth);
  Floats out(planes * out_plane * depth, NAN), expected(out.size(), is_max ? -9 : 0),
      counts(out_plane);
  const Pooling pooling = is_max ? kMax : kAverageWithoutPadding;
  if (!loops->pool(x.data(), out.data(), pooling, planes, height, width, depth)) return false;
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
  const auto table = [](int64_t in, int64_t out) {
    return SampleTable::Linear(in, out, 1.f * in / out, Between(0, 1));
  };
  const SampleTable tables[] = {table(Between(1, 9), Between(1, 9)), table(Length(), Length())};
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
  loops->resize_nearest(x.data(), out.data(), 2, rows, columns);
  RequireClose(out, nearest, "resize_nearest");
  Require(loops->resize_bilinear(x.data(), out.data(), 2, rows, columns),
          "resize_bilinear declined");
  RequireClose(out, bilinear, "resize_bilinear");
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

// Where element `index` of `shape` lies in an array of shape `from`, whose axes it has in `order`.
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
    CheckRandomConvolution();
    if (round % 20 == 0) CheckConvolutionInTiles();
    for (int i = 0; i < 4; ++i) pools += CheckPool();
    CheckResize();
    CheckTranspose();
    CheckNorms();
    CheckBinary(loops->f32), CheckBinary(loops->f64);
    CheckUnary(loops->f32), CheckUnary(loops->f64);
    CheckSoftmax(loops->f32), CheckSoftmax(loops->f64);
  }
  Require(pools > rounds / 2, "pool declined nearly every case");
  // This one is large enough to go in several bands, and back in several groups of channels.
  CheckConvolution({1, 12, 1, 1, {101, 101, 3, 1, 1, 1}, {100, 100, 3, 1, 1, 1}});
  CheckConvolution({2, 8, 2, 2, {151, 75, 5, 2, 1, 1}, {60, 30, 5, 2, 2, 1}});
  CheckHugeWindowsAreDeclined();
  std::puts("done");
}
