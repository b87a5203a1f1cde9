// Changes to libpaddle that Python cannot make. The wheel has no headers for these functions,
// so they are found by name. A Paddle that lacks one keeps its own behaviour there.

#include <memory>

#include "mkl_buffers.h"
#include "paddle/phi/common/place.h"
#include "redirect.h"

namespace paddle_kernels {
namespace {

int (*holds_gil)();
void* (*release_gil)();
void (*acquire_gil)(void*);

// A run lets other Python threads go on. Hooks and py_func take the GIL back by themselves.
template <class... Arguments>
struct RunWithoutGil {
  static inline bool (*original)(void*, Arguments...);

  static bool Call(void* predictor, Arguments... arguments) {
    if (!holds_gil()) return original(predictor, arguments...);
    void* thread = release_gil();
    bool succeeded;
    // Not a destructor: Python ends a daemon thread inside acquire_gil, by unwinding its stack.
    try {
      succeeded = original(predictor, arguments...);
    } catch (...) {
      acquire_gil(thread);
      throw;
    }
    acquire_gil(thread);
    return succeeded;
  }
};

// On a CPU, each executor starts a thread to free its tensors, which may hold a lock at a fork.
// For an XPU, Paddle makes a collector that frees them at once, and that knows nothing of devices.
template <int kForm>
struct CollectorWithoutThread {
  // It stands for a unique_ptr to the collector, and is only passed on.
  using Collector = std::unique_ptr<char>;
  static inline Collector (*original)(const phi::Place&, const void*);

  static Collector Call(const phi::Place& place, const void* instructions) {
    phi::Place pretended = place;
    if (place.GetType() == phi::AllocationType::CPU) pretended.Reset(phi::AllocationType::XPU);
    return original(pretended, instructions);
  }
};

template <class Replacement>
void Replace(const Redirector& libpaddle, const char* name) {
  libpaddle.Redirect(name, Replacement::Call, Replacement::original);
}

}  // namespace

extern "C" [[gnu::visibility("default")]] void paddle_threads_install(  //
    void* library, int (*holds)(), void* (*release)(), void (*acquire)(void*)) {
  holds_gil = holds;
  release_gil = release;
  acquire_gil = acquire;
  MklBuffers::FreeLessOften(library);
  const Redirector libpaddle(library);
  Replace<RunWithoutGil<bool>>(libpaddle, "_ZN6paddle17AnalysisPredictor11ZeroCopyRunEb");
  Replace<RunWithoutGil<const void*, void*>>(
      libpaddle, "_ZN6paddle17AnalysisPredictor3RunERKSt6vectorINS_6TensorESaIS2_EEPS4_");
  Replace<RunWithoutGil<const void*, void*, int>>(
      libpaddle, "_ZN6paddle17AnalysisPredictor3RunERKSt6vectorINS_12PaddleTensorESaIS2_EEPS4_i");
  Replace<CollectorWithoutThread<0>>(
      libpaddle,
      "_ZN6paddle9framework37CreateInterpreterCoreGarbageCollectorERKN3phi5PlaceERKSt6vector"
      "INS0_11InstructionESaIS6_EE");
  Replace<CollectorWithoutThread<1>>(
      libpaddle,
      "_ZN6paddle9framework37CreateInterpreterCoreGarbageCollectorERKN3phi5PlaceERKSt6vector"
      "ISt10unique_ptrINS0_15InstructionBaseESt14default_deleteIS7_EESaISA_EE");
}

}  // namespace paddle_kernels
