#include "pool.h"

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <csignal>

#include "lock.h"

namespace paddle_kernels::engine {
namespace {

// Waking a sleeper can take longer than a step, so a worker spins through the gaps in a run.
constexpr std::chrono::milliseconds kLongestSpin{2};

struct Job {
  const void* task;
  Team::Range range;
  int64_t count, threads;
  // The caller may flush denormals, and the bits must not depend on who takes a task.
  std::fenv_t environment{};
  alignas(64) std::atomic<int64_t> next{0};

  // Shares get smaller towards the end, so that all members finish together.
  void Work(int member) {
    for (int64_t first = next.load(std::memory_order_relaxed); first < count;) {
      const int64_t end = first + std::max<int64_t>((count - first) / (2 * threads), 1);
      if (next.compare_exchange_weak(first, end, std::memory_order_relaxed)) {
        range(task, first, end, member);
        first = next.load(std::memory_order_relaxed);
      }
    }
  }
};

// From kClaimed to kDone a worker belongs to one caller, and only that caller frees it.
enum State { kIdle, kAsleep, kClaimed, kPosted, kWorking, kDone };

struct alignas(64) Worker {
  std::atomic<int> state;
  Job* job;
  int member;

  bool Move(int from, State to) { return state.compare_exchange_strong(from, to); }
};

Worker workers[kMostThreads - 1];
std::atomic<int> started{0}, teams{0};

// A child has none of its parent's threads.
const int kForgetsAfterFork = pthread_atfork(nullptr, nullptr, [] { started = teams = 0; });

// Returns whether it gave up the core, as it does now and then in case another thread needs it.
bool Pause(unsigned& spins) {
  if (++spins % 64 == 0) return sched_yield(), true;
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
  return false;
}

void* Serve(void* argument) {
  using Clock = std::chrono::steady_clock;
  Worker& worker = *static_cast<Worker*>(argument);
  pthread_setname_np(pthread_self(), "paddle-kernels");
  Clock::time_point last_busy = Clock::now();
  for (unsigned spins = 0;;) {
    if (worker.state == kPosted && worker.Move(kPosted, kWorking)) {
      std::fesetenv(&worker.job->environment);
      worker.job->Work(worker.member);
      worker.state = kDone;
      last_busy = Clock::now();
    } else if (Pause(spins) && (teams == 0 || Clock::now() - last_busy > kLongestSpin) &&
               worker.Move(kIdle, kAsleep)) {
      while (worker.state == kAsleep) {
        syscall(SYS_futex, &worker.state, FUTEX_WAIT_PRIVATE, kAsleep, nullptr, nullptr, 0);
      }
      last_busy = Clock::now();
    }
  }
}

// If the system refuses a thread, the callers do more themselves.
void StartWorkers(int count) {
  const std::lock_guard lock(engine_mutex);
  // A thread inherits this mask, and signals are for the program's own threads.
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  for (pthread_t thread; started < count; ++started) {
    workers[started].state = kIdle;
    if (pthread_create(&thread, nullptr, Serve, &workers[started]) != 0) break;
    pthread_detach(thread);
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

bool Post(Worker& worker, Job& job, int member) {
  const bool awake = worker.Move(kIdle, kClaimed);
  if (!awake && !worker.Move(kAsleep, kClaimed)) return false;
  worker.job = &job;
  worker.member = member;
  worker.state = kPosted;
  if (!awake) syscall(SYS_futex, &worker.state, FUTEX_WAKE_PRIVATE, 1, nullptr, nullptr, 0);
  return true;
}

// A worker that has not begun is not waited for.
void Dismiss(Worker& worker) {
  if (worker.Move(kPosted, kIdle)) return;
  for (unsigned spins = 0; worker.state != kDone;) Pause(spins);
  worker.state = kIdle;
}

}  // namespace

Team::Team(int threads) : threads_(threads) {
  if (threads_ == 1) return;
  ++teams;
  if (started < threads_ - 1) StartWorkers(threads_ - 1);
}

Team::~Team() {
  if (threads_ > 1) --teams;
}

void Team::Share(int64_t count, const void* task, Range range) const {
  // Each other caller keeps a core busy too.
  const int wanted = std::min<int64_t>(threads_ - teams, count - 1);
  if (threads_ == 1 || wanted < 1) return range(task, 0, count, 0);
  Job job{task, range, count, threads_};
  std::fegetenv(&job.environment);
  Worker* hired[kMostThreads];
  int members = 0;
  for (int i = 0, end = std::min<int>(started, threads_ - teams); i < end && members < wanted;
       ++i) {
    if (Post(workers[i], job, members + 1)) hired[members++] = &workers[i];
  }
  job.Work(0);
  while (members > 0) Dismiss(*hired[--members]);
}

}  // namespace paddle_kernels::engine
