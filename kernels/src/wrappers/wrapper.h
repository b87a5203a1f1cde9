// Puts a fast path in front of one of Paddle's CPU kernels.
//
// A fast path has the kernel's own parameters, and returns whether it computed the outputs. It
// takes only the cases that it knows. The rest, bad arguments included, go to the original kernel.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>

#include "../loops.h"
#include "paddle/phi/backends/cpu/cpu_context.h"
#include "paddle/phi/core/kernel_factory.h"
#include "paddle/phi/core/kernel_utils.h"

namespace paddle_kernels {

using phi::CPUContext;
using phi::DenseTensor;
using OptionalTensor = paddle::optional<DenseTensor>;

// Set once, before any wrapper is in place.
inline const Loops* loops;
// Whether Paddle's BLAS may be slower than the engine's products, as it is on riscv64.
inline bool has_own_products;

inline std::atomic<bool> enabled{true};

// How often a wrapper computed the result, and how often it called the original.
struct Tally {
  Tally(const char* kernel, int bits) : kernel(kernel), bits(bits) {}
  const char* kernel;
  int bits;
  std::atomic<int64_t> taken{0}, passed{0};
};

// Never freed, because a thread may still run a kernel while the process exits.
inline std::deque<Tally>& tallies = *new std::deque<Tally>;

// kDeclared is the kernel as Paddle's header declares it. Only its type is used, never its code.
template <auto kDeclared, typename Signature = decltype(kDeclared)>
struct Wrapper;

template <auto kDeclared, typename... Arguments>
struct Wrapper<kDeclared, void (*)(const CPUContext&, Arguments...)> {
  using FastPath = bool (*)(const CPUContext&, Arguments...);
  using Original = void (*)(const phi::DeviceContext&, Arguments...);

  static inline FastPath fast_path;
  static inline Original original;
  static inline Tally* tally;

  static void Run(const CPUContext& context, Arguments... arguments) {
    if (enabled.load(std::memory_order_relaxed) && fast_path(context, arguments...)) {
      tally->taken.fetch_add(1, std::memory_order_relaxed);
    } else {
      tally->passed.fetch_add(1, std::memory_order_relaxed);
      original(context, arguments...);
    }
  }
};

// Null if this build of Paddle lacks the kernel.
inline phi::Kernel* FindKernel(const char* name, phi::DataType type) {
  auto& kernels = phi::KernelFactory::Instance().kernels();
  const auto named = kernels.find(name);
  if (named == kernels.end()) return nullptr;
  const auto found = named->second.find({phi::Backend::CPU, phi::DataLayout::ALL_LAYOUT, type});
  return found == named->second.end() ? nullptr : &found->second;
}

// Paddle's registration macros refuse to replace a kernel, so this edits the table itself.
// Returns the original's function.
inline void* Replace(phi::Kernel& kernel, phi::Kernel replacement) {
  *replacement.mutable_args_def() = kernel.args_def();
  replacement.get_kerneltype_forvar_fn_ = kernel.get_kerneltype_forvar_fn_;
  replacement.check_if_onednn_kernel_support_ = kernel.check_if_onednn_kernel_support_;
  return std::exchange(kernel, replacement).GetVariadicKernelFn<void*>();
}

// A fast path whose parameters differ from those of kDeclared does not compile.
template <typename T, auto kDeclared>
void Wrap(const char* name, typename Wrapper<kDeclared>::FastPath fast_path) {
  using This = Wrapper<kDeclared>;
  phi::Kernel* kernel = FindKernel(name, phi::CppTypeToDataType<T>::Type());
  if (!kernel) return;
  const phi::Kernel replacement(PHI_KERNEL(This::Run), PHI_VARIADIC_KERNEL(This::Run));
  This::fast_path = fast_path;
  This::original = reinterpret_cast<typename This::Original>(Replace(*kernel, replacement));
  This::tally = &tallies.emplace_back(name, 8 * sizeof(T));
}

}  // namespace paddle_kernels
