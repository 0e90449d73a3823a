// Shares a batch of pulses among threads, a few vectors' worth at a time.
#pragma once

#include "kernels.hpp"
#include "simd/vector.hpp"
#include "tuning.hpp"

namespace pdfast::PDFAST_ISA {

// The groups of pulses that fall to one thread.
class PulseGroups {
 public:
  PulseGroups(Tasks& tasks, size_t rows, size_t task_rows, size_t group)
      : tasks_(tasks), rows_(rows), task_rows_(task_rows), group_(group) {}

  // Takes the next group, which starts at row `first`. False when none is left.
  bool next(size_t& first) {
    if (next_ >= end_) {
      size_t task;
      if (!next_task(tasks_, task)) return false;
      next_ = task * task_rows_;
      end_ = min(next_ + task_rows_, rows_);
    }
    first = next_;
    next_ += group_;
    return true;
  }

 private:
  Tasks& tasks_;
  size_t rows_, task_rows_, group_, next_ = 0, end_ = 0;
};

// Each thread calls worker(groups) once, with its share of the groups of `group` pulses.
template <class Worker>
void in_groups(const Samples& pulses, size_t group, double operations_per_pulse,
               const Execution& execution, const Worker& worker) {
  const size_t task_rows = round_up(ceil_div(kSamplesPerTask, pulses.length), group);
  const double operations = operations_per_pulse * double(pulses.rows);
  in_parallel(execution, ceil_div(pulses.rows, task_rows), operations, [&](Tasks& tasks) {
    PulseGroups groups(tasks, pulses.rows, task_rows, group);
    worker(groups);
  });
}

// Each thread calls make_worker() once, and then worker(first) for each of its groups.
template <class MakeWorker>
void for_each_group(const Samples& pulses, size_t group, double operations_per_pulse,
                    const Execution& execution, const MakeWorker& make_worker) {
  in_groups(pulses, group, operations_per_pulse, execution, [&](PulseGroups& groups) {
    auto worker = make_worker();
    for (size_t first; groups.next(first);) worker(first);
  });
}

}  // namespace pdfast::PDFAST_ISA
