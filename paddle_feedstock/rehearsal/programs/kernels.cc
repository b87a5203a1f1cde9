// Calls Paddle's patched functors.
//   kernels INPUTS OUTPUTS  writes each one's results and checks odd buffers
//   kernels                 runs each one between the counter's markers
#include <cstdio>
#include <fstream>
#include <string>
#include <vector>

#include "marker.h"
#include "probe.h"
#include "runtime.h"

using namespace phi;

template <typename T>
struct Operator {
  std::string name;
  void (*function)(PROBE_ARGUMENTS);
  // Zero for a kernel whose y is a tensor, or unused.
  T scalar = 0;

  void operator()(const T* x, const T* y, T* out, int64_t columns, int64_t rows = 1) const {
    static const CPUContext context;
    View result(out, rows, columns);
    function(context, View(x, rows, columns), View(scalar ? &scalar : y, rows, columns), &result);
  }
};

template <typename T>
std::vector<Operator<T>> AllKernels() {
  using namespace probe;
  return {{"exp", Exp<T>},
          {"log", Log<T>},
          {"sigmoid", Sigmoid<T>},
          {"tanh", Tanh<T>},
          {"relu", Relu<T>},
          {"sin", Sin<T>},
          {"cos", Cos<T>},
          {"pow", Pow<T>, 1.7},
          {"cube", Pow<T>, 3},
          {"add", Add<T>},
          {"subtract", Subtract<T>},
          {"multiply", Multiply<T>},
          {"divide", Divide<T>},
          {"axpy", Axpy<T>, 0.75},
          {"scale", Scale<T>, 0.75},
          {"softmax", Softmax<T>},
          {"tensor_pow", ElementwisePow<T>}};
}

template <typename T>
std::vector<T> Read(const std::string& path) {
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  std::vector<T> values(file.tellg() / sizeof(T));
  file.seekg(0).read(reinterpret_cast<char*>(values.data()), values.size() * sizeof(T));
  return values;
}

template <typename T>
constexpr T kEpsilon = std::numeric_limits<T>::epsilon();

// Short, unaligned and in-place runs give the long run's values and touch nothing else.
template <typename T>
bool HasBufferFault(const Operator<T>& kernel, const T* x, const T* y, const T* expected) {
  // SLEEF's sin and cos take another path, of the same accuracy, beside a large lane.
  const T slack = kernel.name == "sin" || kernel.name == "cos" ? 4 * kEpsilon<T> : 0;
  const auto same = [=](T a, T b) {
    return a == b || (a != a && b != b) || std::abs(a - b) <= slack * std::abs(a);
  };
  for (int n = 0; n < 270; n += n < 70 ? 1 : 31) {
    for (bool in_place : {false, true}) {
      if (kernel.name == "softmax" && n == 0) continue;  // Paddle's kernel returns before this
      if (kernel.name == "axpy" && in_place) continue;   // its output is an input already
      constexpr T kGuard = 12345;
      std::vector<T> out(n + 300, kGuard), row(n);
      std::copy_n((in_place ? x : y) + 1, n, &out[1]);
      kernel(in_place ? &out[1] : x + 1, y + 1, &out[1], n);
      if (kernel.name == "softmax") kernel(x + 1, y, row.data(), n);
      const T* wanted = kernel.name == "softmax" ? row.data() : expected + 1;
      const int i = std::mismatch(wanted, wanted + n, &out[1], same).first - wanted;
      const bool spilled = out[0] != kGuard || std::count(&out[n + 1], &out[n + 300], kGuard) < 299;
      if (i == n && !spilled) continue;
      std::printf("%s at length %d%s: ", kernel.name.c_str(), n, in_place ? ", in place" : "");
      if (spilled) std::puts("wrote outside its output");
      if (i < n) std::printf("%a gives %a, not %a\n", x[i + 1], out[i + 1], wanted[i]);
      return true;
    }
  }
  return false;
}

template <typename T>
int Evaluate(const std::string& inputs, const std::string& outputs, const std::string& dtype) {
  const auto y = Read<T>(inputs + "/y." + dtype);
  int faults = 0;
  for (const auto& kernel : AllKernels<T>()) {
    const bool is_softmax = kernel.name == "softmax";
    const auto x = Read<T>(inputs + (is_softmax ? "/logits." : "/x.") + dtype);
    const int64_t columns = is_softmax ? 333 : x.size();
    auto out = is_softmax ? x : y;
    kernel(x.data(), y.data(), out.data(), columns, x.size() / columns);
    std::ofstream(outputs + "/" + kernel.name + "." + dtype, std::ios::binary)
        .write(reinterpret_cast<const char*>(out.data()), out.size() * sizeof(T));
    faults += HasBufferFault(kernel, x.data(), y.data(), out.data());
  }
  return faults;
}

template <typename T>
void CountAll(const std::string& suffix) {
  std::vector<T> x(4096), positive(4096), out(4096);
  for (int i = 0; i < 4096; ++i) {
    x[i] = (i * 37 % 4096 - 2047.5) / 256;
    positive[i] = std::abs(x[i]);
  }
  for (const auto& kernel : AllKernels<T>()) {
    const bool needs_positive =
        kernel.name == "log" || kernel.name.find("pow") != std::string::npos;
    const T* input = needs_positive ? positive.data() : x.data();
    const int rows = kernel.name == "softmax" ? 16 : 1;
    static const CPUContext context;
    View in(input, rows, 4096 / rows), result(out.data(), rows, 4096 / rows);
    View other(kernel.scalar ? &kernel.scalar : x.data(), rows, 4096 / rows);
    Count((kernel.name + suffix).c_str(), [&] { kernel.function(context, in, other, &result); });
  }
}

int main(int argc, char** argv) {
  if (argc < 3) {
    CountAll<float>("");
    CountAll<double>(" float64");
    return 0;
  }
  std::puts(funcs::rvv::Active<float>() ? "vector" : "scalar");
  return Evaluate<float>(argv[1], argv[2], "float32") +
             Evaluate<double>(argv[1], argv[2], "float64") >
         0;
}
