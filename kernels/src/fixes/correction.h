// Puts a correction in the place of one of Paddle's CPU kernels.
//
// A correction is called with the original kernel, and then the kernel's own arguments. Eager mode,
// static graphs and predictors all find their kernels in the table that this edits.
#pragma once

#include <array>
#include <optional>

#include "../wrappers/wrapper.h"

namespace paddle_kernels::fixes {

using phi::DataType;
using phi::DDim;
using phi::IntArray;
using phi::Scalar;

// Thrown with the name of what this Paddle lacks.
struct Missing {
  const char* name;
};

inline phi::Kernel& Require(const char* name, DataType type) {
  phi::Kernel* kernel = FindKernel(name, type);
  if (!kernel) throw Missing{name};
  return *kernel;
}

template <auto kDeclared, class Correction, class Signature = decltype(kDeclared)>
struct Corrected;

template <auto kDeclared, class Correction, class First, class... Rest>
struct Corrected<kDeclared, Correction, void (*)(const CPUContext&, First, Rest...)> {
  using Original = void (*)(const phi::DeviceContext&, First, Rest...);

  static inline std::optional<Correction> correction;
  static inline std::array<Original, size_t(DataType::NUM_DATA_TYPES)> originals;

  static void Run(const CPUContext& context, First first, Rest... rest) {
    size_t type = 0;
    if constexpr (std::is_same_v<First, const DenseTensor&>) type = size_t(first.dtype());
    (*correction)(originals[type], context, first, rest...);
  }
};

// With several types, the kernel must be one that is chosen by the type of its first input.
template <auto kDeclared, class Correction>
void Correct(const char* name, const std::vector<DataType>& types, Correction correction) {
  using This = Corrected<kDeclared, Correction>;
  This::correction.emplace(correction);
  for (const DataType type : types) {
    const phi::Kernel replacement(PHI_KERNEL(This::Run), PHI_VARIADIC_KERNEL(This::Run));
    const auto original =
        reinterpret_cast<typename This::Original>(Replace(Require(name, type), replacement));
    // The first also serves any input whose type is not in the list.
    if (type == types[0]) This::originals.fill(original);
    This::originals[size_t(type)] = original;
  }
}

// A kernel's parameters are the same for every type.
#define CORRECT(name, Declared, ...) Correct<&phi::Declared<float, CPUContext>>(name, __VA_ARGS__)
#define CORRECT_ALL(name, Declared, ...) CORRECT(name, Declared, AllTypesOf(name), __VA_ARGS__)

inline std::vector<DataType> AllTypesOf(const char* name) {
  std::vector<DataType> types;
  for (int type = 0; type < int(DataType::NUM_DATA_TYPES); ++type) {
    if (FindKernel(name, DataType(type))) types.push_back(DataType(type));
  }
  if (types.empty()) throw Missing{name};
  return types;
}

// A tensor of x's shape, which has no memory yet.
inline DenseTensor Like(const DenseTensor& x, DataType type) {
  return DenseTensor(std::shared_ptr<phi::Allocation>(), {type, x.dims(), x.layout()});
}

inline DenseTensor CopyOf(const CPUContext& context, const DenseTensor& x) {
  DenseTensor copy = Like(x, x.dtype());
  std::memcpy(context.Alloc(&copy, x.dtype()), x.data(), x.numel() * phi::SizeOf(x.dtype()));
  return copy;
}

// A scan must cost little beside Paddle's kernel, which on x86-64 uses AVX.
#ifdef __x86_64__
#define SCAN [[gnu::target_clones("avx2", "default")]]
#else
#define SCAN
#endif

// It does not stop at the first hit, so that the compiler can vectorize it.
template <class T, class Test>
SCAN bool Any(const T* values, int64_t count, Test test) {
  std::conditional_t<sizeof(T) == 8, int64_t, int32_t> hits = 0;
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; ++i) hits |= test(values[i]) ? -1 : 0;
  return hits;
}

inline bool IsDouble(const DenseTensor& x) {
  return x.dtype() == DataType::FLOAT64 || x.dtype() == DataType::COMPLEX128;
}

// A complex tensor counts as twice as many real numbers.
template <class Real>
int64_t CountOf(const DenseTensor& x) {
  return x.numel() * phi::SizeOf(x.dtype()) / sizeof(Real);
}

// Calls `function` with a zero of the real type that x is made of.
template <class Function>
auto WithRealType(const DenseTensor& x, Function function) {
  return IsDouble(x) ? function(0.0) : function(0.0f);
}

}  // namespace paddle_kernels::fixes
