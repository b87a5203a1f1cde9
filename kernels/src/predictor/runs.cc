// What happens around the making of a predictor, and around each of its runs.

#include <type_traits>

#include "mkl_buffers.h"
#include "paddle/phi/api/ext/op_meta_info.h"
#include "redirect.h"
#include "thread_counts.h"

namespace paddle_kernels {
namespace {

int (*holds_gil)();
void* (*release_gil)();
void (*acquire_gil)(void*);

struct Init {
  static inline bool (*original)(void*, const void*, const void*);

  static bool Call(void* predictor, const void* scope, const void* program) {
    const ThreadCounts counts;
    return original(predictor, scope, program);
  }
};

// The first predictor registers every custom operator again, with a warning for each. The engine's
// are registered already, so they are hidden from that.
struct RegisterOperators {
  static inline void (*original)(bool);

  static void Call(bool for_pir) {
    const auto& listed = paddle::OpMetaInfoMap::Instance().GetMap();
    std::decay_t<decltype(listed)> ours;
    auto& all = const_cast<decltype(ours)&>(listed);
    for (auto next = all.begin(); next != all.end();) {
      const auto entry = next++;
      if (entry->first.rfind("paddle_kernels_", 0) == 0) ours.insert(all.extract(entry));
    }
    original(for_pir);
    all.merge(ours);
  }
};

// A run lets other Python threads go on. Hooks and py_func take the GIL back by themselves.
template <class... Arguments>
struct Run {
  static inline bool (*original)(void*, Arguments...);

  static bool Call(void* predictor, Arguments... arguments) {
    const ThreadCounts counts;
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

}  // namespace

extern "C" [[gnu::visibility("default")]] const char* paddle_fixes_runs(  //
    void* library, int (*holds)(), void* (*release)(), void (*acquire)(void*)) {
  holds_gil = holds;
  release_gil = release;
  acquire_gil = acquire;
  MklBuffers::FreeLessOften(library);
  Redirector libpaddle(library);
  ThreadCounts::Install(library, libpaddle);
  libpaddle.Redirect<Init>(
      "_ZN6paddle17AnalysisPredictor4InitERKSt10shared_ptrINS_9framework5ScopeEERKS1_INS2_"
      "11ProgramDescEE");
  libpaddle.Redirect<Run<bool>>("_ZN6paddle17AnalysisPredictor11ZeroCopyRunEb");
  libpaddle.Redirect<Run<const void*, void*>>(
      "_ZN6paddle17AnalysisPredictor3RunERKSt6vectorINS_6TensorESaIS2_EEPS4_");
  libpaddle.Redirect<Run<const void*, void*, int>>(
      "_ZN6paddle17AnalysisPredictor3RunERKSt6vectorINS_12PaddleTensorESaIS2_EEPS4_i");
  libpaddle.Redirect<RegisterOperators>("_ZN6paddle9inference25RegisterAllCustomOperatorEb");
  return libpaddle.missing();
}

}  // namespace paddle_kernels
