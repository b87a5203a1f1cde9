// The engine's one lock. It guards only short lists, and no thread holds it across a fork.
#pragma once

#include <pthread.h>

#include <mutex>

namespace paddle_kernels::engine {

inline std::mutex engine_mutex;

inline const int kUnlocksAfterFork = pthread_atfork(
    [] { engine_mutex.lock(); }, [] { engine_mutex.unlock(); }, [] { engine_mutex.unlock(); });

}  // namespace paddle_kernels::engine
