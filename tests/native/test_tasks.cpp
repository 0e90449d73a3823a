// What Python cannot provoke at will: errors and interrupts while other threads work.
#include <cstdio>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "runtime/tasks.hpp"

namespace {

using namespace pdfast;

constexpr Execution kFourThreads{4, nullptr};
constexpr double kMuchWork = 1e12;

bool every_task_runs_once() {
  std::vector<int> runs(10000);
  in_parallel(kFourThreads, runs.size(), kMuchWork, [&](Tasks& tasks) {
    for (std::size_t task; next_task(tasks, task);) ++runs[task];
  });
  return runs == std::vector<int>(runs.size(), 1);
}

bool a_workers_error_stops_the_rest_and_reaches_the_caller() {
  const auto caller = std::this_thread::get_id();
  try {
    in_parallel(kFourThreads, 4, kMuchWork, [&](Tasks& tasks) {
      if (std::this_thread::get_id() != caller) throw std::runtime_error("from a worker");
      while (keep_going(tasks)) std::this_thread::yield();
    });
  } catch (const std::runtime_error& error) {
    return error.what() == std::string("from a worker");
  }
  return false;
}

bool an_interrupt_is_seen_while_the_caller_waits_for_a_worker() {
  const auto caller = std::this_thread::get_id();
  const Execution interrupted{2, [] { throw std::runtime_error("interrupted"); }};
  try {
    in_parallel(interrupted, 2, kMuchWork, [&](Tasks& tasks) {
      while (std::this_thread::get_id() != caller && keep_going(tasks)) std::this_thread::yield();
    });
  } catch (const std::runtime_error&) {
    return true;
  }
  return false;
}

bool check(const char* name, bool passed) {
  std::printf("%s: %s\n", name, passed ? "passed" : "FAILED");
  return passed;
}

}  // namespace

int main() {
  const bool once = check("every task runs once", every_task_runs_once());
  const bool error = check("a worker's error reaches the caller",
                           a_workers_error_stops_the_rest_and_reaches_the_caller());
  const bool interrupt = check("an interrupt is seen while waiting",
                               an_interrupt_is_seen_while_the_caller_waits_for_a_worker());
  return once && error && interrupt ? 0 : 1;
}
