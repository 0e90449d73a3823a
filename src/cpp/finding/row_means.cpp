#include "finding/row_means.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <type_traits>

namespace pdfast {
namespace {

using std::size_t;

constexpr size_t kSamplesATask = 1 << 17;
constexpr double kOperationsASample = 10;  // Most of them are spent waiting for memory.

// Several partial sums, so that the additions vectorise without being reordered. They are read at
// a constant stride if the samples lie side by side.
template <class Sample, bool IsDense>
double row_mean(const Samples& x, size_t row) {
  using Sum = std::conditional_t<sizeof(Sample) <= 2, std::int32_t, double>;
  constexpr size_t chains = 16, run = chains << 14;  // which 16-bit samples cannot overflow
  const char* first = x.data + std::ptrdiff_t(row) * x.row_stride;
  const auto at = [=, stride = x.sample_stride](size_t n) {
    Sample value;
    std::memcpy(&value, first + std::ptrdiff_t(n) * (IsDense ? sizeof value : stride),
                sizeof value);
    return Sum(value);
  };
  double total = 0;
  for (size_t begin = 0; begin < x.length; begin += run) {
    Sum sums[chains]{};
    size_t n = begin;
    for (const size_t end = std::min(begin + run, x.length); n + chains <= end; n += chains) {
      for (size_t i = 0; i < chains; ++i) sums[i] += at(n + i);
    }
    for (; n < std::min(begin + run, x.length); ++n) total += at(n);
    total = std::accumulate(sums, sums + chains, total);
  }
  return total / double(x.length);
}

}  // namespace

void row_means(const Samples& rows, double* means, const Execution& execution) {
  const size_t share = kSamplesATask / rows.length + 1;
  const double operations = kOperationsASample * double(rows.rows * rows.length);
  visit_sample_type(rows.type, [&](auto sample) {
    using Sample = decltype(sample);
    const auto mean =
        rows.sample_stride == sizeof sample ? row_mean<Sample, true> : row_mean<Sample, false>;
    in_parallel(execution, (rows.rows + share - 1) / share, operations, [&](Tasks& tasks) {
      for (size_t task; next_task(tasks, task);) {
        for (size_t row = task * share; row < std::min((task + 1) * share, rows.rows); ++row) {
          means[row] = mean(rows, row);
        }
      }
    });
  });
}

}  // namespace pdfast
