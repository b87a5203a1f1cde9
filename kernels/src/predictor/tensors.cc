// The storage of a predictor's tensors. paddle_kernels/predictor/tensors.py calls these.

#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "paddle/phi/core/dense_tensor.h"
#include "redirect.h"

namespace paddle_kernels {
namespace {

using phi::DenseTensor;

DenseTensor* (*find_tensor)(const void* handle);
DenseTensor (*to_contiguous)(const DenseTensor&);

// The clones of a .pdmodel share one scope of parameters. A predictor's destructor empties every
// tensor that the scope lists, though the scope would free them itself after its last user.
thread_local bool is_destroying;

struct Destructor {
  static inline void (*original)(void*);

  static void Call(void* predictor) {
    const bool before = std::exchange(is_destroying, true);
    original(predictor);
    is_destroying = before;
  }
};

struct NamesInScope {
  static inline std::vector<std::string> (*original)(const void*);

  static std::vector<std::string> Call(const void* scope) {
    return is_destroying ? std::vector<std::string>() : original(scope);
  }
};

size_t Bytes(const DenseTensor& tensor) { return tensor.numel() * phi::SizeOf(tensor.dtype()); }

// A handle can be given a larger shape without being filled again.
bool HasValues(const DenseTensor& tensor) {
  return tensor.initialized() && tensor.meta().offset + Bytes(tensor) <= tensor.capacity();
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

const char* paddle_fixes_tensors(void* library) {
  Redirector libpaddle(library);
  libpaddle.Find("_ZNK12paddle_infer6Tensor10FindTensorIN3phi11DenseTensorEEEPvv", find_tensor);
  libpaddle.Find("_ZN6paddle12experimental16Trans2ContiguousERKN3phi11DenseTensorE", to_contiguous);
  libpaddle.Redirect<NamesInScope>("_ZNK6paddle9framework5Scope13LocalVarNamesB5cxx11Ev");
  libpaddle.Redirect<Destructor>("_ZN6paddle17AnalysisPredictorD1Ev");
  return libpaddle.missing();
}

// Null if the handle stands for something else, such as a list of strings.
DenseTensor* paddle_tensor_of(const void* handle) try {
  return find_tensor(handle);
} catch (const std::exception&) {
  return nullptr;
}

void paddle_tensor_assign(DenseTensor* target, const DenseTensor* source) {
  if (target && source) *target = *source;
}

void paddle_tensor_share_if_equal(DenseTensor* target, const DenseTensor* source) {
  if (target && source && HasValues(*target) && HasValues(*source) &&
      target->meta() == source->meta() &&
      std::memcmp(target->data(), source->data(), Bytes(*target)) == 0) {
    *target = *source;
  }
}

// After this, a write to the tensor reaches no other.
void paddle_tensor_unshare(DenseTensor* tensor) try {
  if (tensor && HasValues(*tensor)) {
    *tensor = to_contiguous(*tensor);
  } else if (tensor) {
    tensor->clear();
  }
} catch (const std::exception&) {
  tensor->clear();
}

// If the source is a strided view, the target gets its values in order. Gives 1 if so, 0 if the
// source is no such view, and -1 on an error.
int paddle_tensor_gather(DenseTensor* target, const DenseTensor* source) try {
  if (!source->initialized() || source->meta().is_contiguous()) return 0;
  *target = to_contiguous(*source);
  return 1;
} catch (const std::exception&) {
  return -1;
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace paddle_kernels
