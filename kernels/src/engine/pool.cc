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
#include <ctime>
#include <utility>

#include "lock.h"

namespace paddle_kernels::engine {
namespace {

// Waking a sleeper can take longer than a step, so a worker spins through the gaps in a run.
constexpr std::chrono::milliseconds kLongestSpin{2};

// A worker that gets under this share of a core is competing with other processes, as in a service
// with one process for each core. Its spinning then only slows them, so it rests for a while.
constexpr double kLeastShareOfCore = 0.7;
constexpr std::chrono::milliseconds kTimeBetweenReviews{20}, kRest{500};

using Clock = std::chrono::steady_clock;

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
  std::atomic<Clock::time_point> rests_until;
  Job* job;
  int member;

  bool Move(int from, State to) { return state.compare_exchange_strong(from, to); }
};

Worker workers[kMostThreads - 1];
// `demand` is the number of workers that all teams together ask for.
std::atomic<int> started{0}, awake{0}, teams{0}, demand{0}, allowed_cores{kMostThreads};

// A child has none of its parent's threads.
const int kForgetsAfterFork =
    pthread_atfork(nullptr, nullptr, [] { started = awake = teams = demand = 0; });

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

// Notices when other processes take this thread's core. It counts only the time spent awake.
class Contention {
 public:
  void Wake() { ++awake, since_ = Now(); }
  void Sleep() { Add(), --awake; }

  bool IsHigh(Clock::time_point now) {
    if (spent_.wall + (now.time_since_epoch() - since_.wall) < kTimeBetweenReviews) return false;
    Add();
    cpu_set_t cores;
    sched_getaffinity(0, sizeof cores, &cores);
    const auto fair = spent_.wall * kLeastShareOfCore;
    const Times spent = std::exchange(spent_, {});
    return spent.thread < fair && spent.process < fair * std::min(teams + awake, CPU_COUNT(&cores));
  }

 private:
  struct Times {
    std::chrono::nanoseconds wall, thread, process;
  };

  static Times Now() {
    const auto read = [](clockid_t clock) {
      timespec time;
      clock_gettime(clock, &time);
      return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
    };
    return {Clock::now().time_since_epoch(), read(CLOCK_THREAD_CPUTIME_ID),
            read(CLOCK_PROCESS_CPUTIME_ID)};
  }

  void Add() {
    const Times before = std::exchange(since_, Now());
    spent_.wall += since_.wall - before.wall;
    spent_.thread += since_.thread - before.thread;
    spent_.process += since_.process - before.process;
  }

  Times since_, spent_{};
};

void* Serve(void* argument) {
  Contention contention;
  contention.Wake();
  Worker& worker = *static_cast<Worker*>(argument);
  pthread_setname_np(pthread_self(), "paddle-kernels");
  Clock::time_point last_busy = Clock::now();
  for (unsigned spins = 0;;) {
    if (worker.state == kPosted && worker.Move(kPosted, kWorking)) {
      std::fesetenv(&worker.job->environment);
      worker.job->Work(worker.member);
      worker.state = kDone;
      last_busy = Clock::now();
      if (contention.IsHigh(last_busy)) worker.rests_until = last_busy + kRest;
    } else if (Pause(spins) && (demand == 0 || Clock::now() - last_busy > kLongestSpin) &&
               worker.Move(kIdle, kAsleep)) {
      contention.Sleep();
      while (worker.state == kAsleep) {
        syscall(SYS_futex, &worker.state, FUTEX_WAIT_PRIVATE, kAsleep, nullptr, nullptr, 0);
      }
      last_busy = Clock::now();
      contention.Wake();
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
    workers[started].rests_until = Clock::time_point();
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

void Team::AllowCores(int cores) { allowed_cores = std::clamp(cores, 1, kMostThreads); }

const Team& Team::Alone() {
  static const Team& alone = *new Team;
  return alone;
}

Team::Team(int threads) : threads_(threads) {
  ++teams;
  if (threads_ == 1) return;
  const int needed = std::min(demand += threads_ - 1, allowed_cores - 1);
  if (started < needed) StartWorkers(needed);
}

Team::~Team() { --teams, demand -= threads_ - 1; }

void Team::Share(int64_t count, const void* task, Range range) const {
  const int wanted = std::min<int64_t>(threads_, count) - 1;
  if (wanted < 1) return range(task, 0, count, 0);
  Job job{task, range, count, threads_};
  std::fegetenv(&job.environment);
  // Each caller keeps a core busy too. Taking the first free workers lets the others stay asleep.
  const int available = std::min<int>(started, allowed_cores - teams);
  const Clock::time_point now = Clock::now();
  Worker* members[kMostThreads];
  int size = 0;
  for (Worker* worker = workers; worker < workers + std::max(available, 0) && size < wanted;
       ++worker) {
    if (now >= worker->rests_until.load() && Post(*worker, job, size + 1)) members[size++] = worker;
  }
  job.Work(0);
  while (size > 0) Dismiss(*members[--size]);
}

}  // namespace paddle_kernels::engine
