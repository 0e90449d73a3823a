#include "runtime/tasks.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <system_error>
#include <thread>
#include <vector>

#include "tuning.hpp"

namespace pdfast {
namespace {

using Clock = std::chrono::steady_clock;

struct Queue {
  std::size_t count;
  std::atomic<std::size_t> next{0};
  std::atomic<bool> failed{false};
  std::exception_ptr first_error{};
};

}  // namespace

struct Tasks {
  Queue& queue;
  void (*poll)();
  Clock::time_point last_poll;
};

bool keep_going(Tasks& tasks) {
  if (tasks.poll && Clock::now() - tasks.last_poll > std::chrono::milliseconds(kPollMilliseconds)) {
    tasks.poll();
    tasks.last_poll = Clock::now();
  }
  return !tasks.queue.failed;
}

bool next_task(Tasks& tasks, std::size_t& task) {
  task = tasks.queue.next++;
  return task < tasks.queue.count && keep_going(tasks);
}

void run_workers(const Execution& execution, std::size_t task_count, double operations,
                 void (*worker)(const void*, Tasks&), const void* context) {
  if (task_count == 0) return;
  Queue queue{task_count};
  const auto work = [&](void (*poll)()) {
    try {
      Tasks tasks{queue, poll, Clock::now()};
      worker(context, tasks);
    } catch (...) {
      if (!queue.failed.exchange(true)) queue.first_error = std::current_exception();
    }
  };

  const auto worthwhile = static_cast<std::size_t>(operations / kOperationsPerThread);
  const std::size_t threads = std::min({execution.threads, task_count, worthwhile});
  std::vector<std::thread> others;
  others.reserve(threads);
  try {
    while (others.size() + 1 < threads) others.emplace_back(work, nullptr);
  } catch (const std::system_error&) {
    // The system has no more threads to give. Those that started do all the tasks.
  }
  work(execution.poll);
  for (std::thread& thread : others) thread.join();
  if (queue.first_error) std::rethrow_exception(queue.first_error);
}

}  // namespace pdfast
