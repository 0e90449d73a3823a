#include "pulses/lags.hpp"

#include "search/span.hpp"

namespace pdfast {
namespace {

// out[length / 4] is the crest. What the window lacks is 0, and the mean of the rest is taken out.
void around_crest(const KernelSet& kernels, const LagWindows& own, size_t pair, size_t length,
                  float* out) {
  const size_t row = size_t(own.rows[pair]), crest = size_t(own.crests[pair]);
  const size_t begin = before(crest, length / 4), skipped = length / 4 - (crest - begin);
  const size_t count = std::min(length - skipped, own.windows.length - begin);
  double mean;
  kernels.trace.row_means(row_of(own.windows, row), &mean);
  std::fill_n(out, skipped, 0.0f);
  kernels.trace.subtract_line(own.windows, row, begin, count, mean, 0, out + skipped);
  std::fill(out + skipped + count, out + length + kTraceSlack, 0.0f);
}

}  // namespace

void lags_of(const KernelSet& kernels, const LagWindows& first, const LagWindows& second,
             size_t pairs, size_t length, double* lags, const Execution& execution) {
  const size_t reach = length / 4, shifts = 2 * reach;
  in_parallel(execution, pairs, double(pairs * length * shifts), [&](Tasks& tasks) {
    std::vector<float> a(length + kTraceSlack), b(length + shifts + 2 * kTraceSlack);
    std::vector<float> sums(shifts + kTraceSlack);
    for (size_t i; next_task(tasks, i);) {
      around_crest(kernels, first, i, length, a.data());
      around_crest(kernels, second, i, length, b.data() + reach);
      // With a crest of 1, the products stay in range in any unit.
      const float peak = kernels.trace.largest_magnitude(a.data(), length);
      for (size_t n = 0; peak > 0 && n < length; ++n) a[n] /= peak;
      kernels.search.correlate(b.data(), a.data(), length, shifts, sums.data());
      const auto is_less = [](float x, float y) { return std::abs(x) < std::abs(y); };
      const float* best = std::max_element(&sums[1], &sums[shifts - 1], is_less);
      // The vertex of the parabola through the best shift and its neighbours.
      const double bend = double(best[-1]) - 2 * double(best[0]) + best[1];
      const double part = bend ? (double(best[-1]) - best[1]) / (2 * bend) : 0;
      lags[i] = double(best - sums.data()) - double(reach) + std::clamp(part, -0.5, 0.5);
    }
  });
}

}  // namespace pdfast
