// Shares a batch of pulses among threads, a few vectors' worth at a time.
#pragma once

#include "kernels.hpp"
#include "simd/vector.hpp"
#include "tuning.hpp"

namespace pdfast::PDFAST_ISA {

// Each thread calls make_worker() once, and then worker(first) for groups of `group` pulses.
template <class MakeWorker>
void for_each_group(const Samples& pulses, size_t group, double operations_per_pulse,
                    const Execution& execution, const MakeWorker& make_worker) {
  const size_t task_rows = round_up(ceil_div(kSamplesPerTask, pulses.length), group);
  const double operations = operations_per_pulse * double(pulses.rows);
  in_parallel(execution, ceil_div(pulses.rows, task_rows), operations, [&](Tasks& tasks) {
    auto worker = make_worker();
    for (size_t task; next_task(tasks, task);) {
      const size_t end = min((task + 1) * task_rows, pulses.rows);
      for (size_t first = task * task_rows; first < end; first += group) worker(first);
    }
  });
}

}  // namespace pdfast::PDFAST_ISA
