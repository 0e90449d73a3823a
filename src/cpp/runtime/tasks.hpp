// Numbered tasks shared among threads that live for one call, which is safe across fork().
#pragma once

#include <cstddef>

namespace pdfast {

struct Execution {
  std::size_t threads;
  void (*poll)();  // Called now and then on the calling thread; throws to stop. May be null.
};

// One thread's handle on the queue. Opaque, so that no code is shared between instruction sets.
struct Tasks;

// Takes the next task. False when none is left, or when another thread has failed.
bool next_task(Tasks& tasks, std::size_t& task);

// For use inside a long task. False when the task should be abandoned.
bool keep_going(Tasks& tasks);

// Runs `worker` once on each thread, and rethrows the first exception that any of them threw.
// `operations` is a rough count for the whole job: a small job stays on the calling thread.
void run_workers(const Execution& execution, std::size_t task_count, double operations,
                 void (*worker)(const void* context, Tasks& tasks), const void* context);

template <class Worker>
void in_parallel(const Execution& execution, std::size_t task_count, double operations,
                 const Worker& worker) {
  run_workers(
      execution, task_count, operations,
      [](const void* context, Tasks& tasks) { (*static_cast<const Worker*>(context))(tasks); },
      &worker);
}

}  // namespace pdfast
