// A predictor sets the threads of MKL, OpenMP or OpenBLAS to its Config's number, and after a run
// to one. The rest of the process uses those libraries too, so this class gives their numbers back.
#pragma once

#include <dlfcn.h>

#include <atomic>
#include <utility>

#include "redirect.h"

namespace paddle_kernels {

// One lives for as long as a predictor is being made or run.
class ThreadCounts {
 public:
  static void Install(void* library, Redirector& libpaddle) {
    library_ = library;
    libpaddle.Redirect("_ZN6paddle8platform13SetNumThreadsEi", Set, paddles_setter_);
  }

  ThreadCounts() : outer_(std::exchange(innermost_, this)) {
    if (const Libraries& found = libraries(); found.set_mkl) {
      openmp_ = found.get_openmp();
      mkl_ = found.set_mkl(0);
    } else if (found.get_openblas && alive_++ == 0) {
      openblas_ = found.get_openblas();
    }
  }

  ~ThreadCounts() {
    innermost_ = outer_;
    if (const Libraries& found = libraries(); found.set_mkl) {
      found.set_mkl(mkl_);
      found.set_openmp(openmp_);
    } else if (found.get_openblas && --alive_ == 0) {
      paddles_setter_(openblas_);
    }
  }

 private:
  struct Libraries {
    // It holds for the calling thread only, and returns the number before. Zero means no number.
    int (*set_mkl)(int) = nullptr;
    int (*get_openmp)() = nullptr;
    void (*set_openmp)(int) = nullptr;
    // OpenBLAS has one number for the whole process, which the last predictor to end gives back.
    int (*get_openblas)() = nullptr;
  };

  template <class Function>
  static bool Find(void* library, const char* name, Function*& function) {
    return (function = reinterpret_cast<Function*>(dlsym(library, name)));
  }

  // Paddle loads MKL only when it is first needed.
  static const Libraries& libraries() {
    static const Libraries libraries = [] {
      Libraries found;
      void* (*open_mkl)();
      // A build without MKL has the function that opens it too, but no variable for the result.
      if (dlsym(library_, "_ZN3phi7dynload16mklml_dso_handleE") &&
          Find(library_, "_ZN3phi7dynload17GetMKLMLDsoHandleEv", open_mkl) &&
          Find(library_, "omp_get_max_threads", found.get_openmp) &&
          Find(library_, "omp_set_num_threads", found.set_openmp)) {
        Find(open_mkl(), "MKL_Set_Num_Threads_Local", found.set_mkl);
      }
      Find(library_, "openblas_get_num_threads", found.get_openblas);
      return found;
    }();
    return libraries;
  }

  static void Set(int count) {
    if (!innermost_ || !libraries().set_mkl) return paddles_setter_(count);
    libraries().set_mkl(count > 1 ? count : 1);
    libraries().set_openmp(count > 1 ? count : 1);
  }

  static inline void* library_;
  static inline void (*paddles_setter_)(int);
  static inline thread_local ThreadCounts* innermost_;
  static inline std::atomic<int> alive_, openblas_;
  ThreadCounts* outer_;
  int mkl_ = 0, openmp_ = 0;
};

}  // namespace paddle_kernels
