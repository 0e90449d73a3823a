#include "runtime/tasks.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <future>
#include <system_error>
#include <vector>

#include "tuning.hpp"

namespace pdfast {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds kPollInterval(kPollMilliseconds);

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
  if (tasks.poll && Clock::now() - tasks.last_poll > kPollInterval) {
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
  const auto guarded = [&](const auto& step) {
    try {
      step();
    } catch (...) {
      if (!queue.failed.exchange(true)) queue.first_error = std::current_exception();
    }
  };
  const auto work = [&](void (*poll)()) {
    Tasks tasks{queue, poll, Clock::now()};
    guarded([&] { worker(context, tasks); });
  };

  const auto worthwhile = static_cast<std::size_t>(operations / kOperationsPerThread);
  const std::size_t threads = std::min({execution.threads, task_count, worthwhile});
  std::vector<std::future<void>> others;
  others.reserve(threads);
  try {
    while (others.size() + 1 < threads) {
      others.push_back(std::async(std::launch::async, work, nullptr));
    }
  } catch (const std::system_error&) {
    // The system has no more threads to give. Those that started do all the tasks.
  }
  work(execution.poll);
  for (std::future<void>& other : others) {  // Its last task may be long, so polling goes on.
    while (other.wait_for(kPollInterval) == std::future_status::timeout) {
      if (execution.poll && !queue.failed) guarded(execution.poll);
    }
    other.get();
  }
  if (queue.first_error) std::rethrow_exception(queue.first_error);
}

}  // namespace pdfast
