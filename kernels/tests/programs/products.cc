// The products of eager mode, on random sizes and pitches: products ROUNDS
//
// The values are small integers, so every order of summing gives the same result.
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

#include "engine/eager.h"

namespace {

using namespace paddle_kernels;
using Floats = std::vector<float>;

constexpr int kRowMajor = 101, kAsIs = 111, kTransposed = 112;

std::mt19937 generator;

int Between(int low, int high) { return std::uniform_int_distribution(low, high)(generator); }
int Side() { return Between(1, Between(0, 2) ? 40 : Between(0, 1) ? 3 : 300); }

struct Matrix {
  Matrix(int rows, int columns, bool transposed, int gap)
      : transposed(transposed), pitch((transposed ? rows : columns) + gap) {
    values.resize((transposed ? columns : rows) * pitch - gap);
    for (float& value : values) value = Between(-9, 9);
  }
  float& At(int i, int j) { return values[transposed ? j * pitch + i : i * pitch + j]; }
  int flag() const { return transposed ? kTransposed : kAsIs; }

  bool transposed;
  int pitch;
  Floats values;
};

bool IsRight(bool as_blas) {
  const int m = Side(), n = Side(), k = Between(1, 70), threads = Between(1, 3);
  const auto gap = [&] { return as_blas && Between(0, 1) ? Between(1, 9) : 0; };
  Matrix x(m, k, Between(0, 1), gap()), y(k, n, Between(0, 1), gap()), out(m, n, false, gap());
  // The gaps between the result's rows must stay as they are.
  Matrix expected = out;
  for (int i = 0; i < m; ++i) {
    for (int j = 0; j < n; ++j) {
      int sum = 0;
      for (int step = 0; step < k; ++step) sum += int(x.At(i, step)) * int(y.At(step, j));
      expected.At(i, j) = sum;
    }
  }
  if (as_blas) {
    engine::GemmOn(threads)(kRowMajor, x.flag(), y.flag(), m, n, k, 1, x.values.data(), x.pitch,
                            y.values.data(), y.pitch, 0, out.values.data(), out.pitch);
  } else {
    using engine::Shape;
    engine::MultiplyMatrices(
        x.values.data(), x.transposed ? Shape{k, m} : Shape{m, k}, x.transposed, y.values.data(),
        y.transposed ? Shape{n, k} : Shape{k, n}, y.transposed, out.values.data(), threads);
  }
  return out.values == expected.values;
}

}  // namespace

int main(int, char** arguments) {
  for (int round = 0; round < std::atoi(arguments[1]); ++round) {
    if (!IsRight(round % 3 > 0)) {
      std::printf("round %d is wrong\n", round);
      return 1;
    }
  }
  std::puts("done");
}
