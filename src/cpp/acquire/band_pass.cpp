#include "acquire/band_pass.hpp"

namespace pdfast {
namespace {

// Writes `extra` values beyond an end of `count` values. `outwards` is 1 or -1. They lie on the
// line through the medians of the two outermost runs of `width`, which a pulse does not move.
void continue_line(float* end, std::ptrdiff_t outwards, size_t count, size_t width, size_t extra) {
  std::vector<float> run(std::min(width, count));
  const auto median_from = [&](size_t first) {
    for (size_t i = 0; i < run.size(); ++i) run[i] = end[-outwards * std::ptrdiff_t(first + i)];
    std::nth_element(run.begin(), run.begin() + std::ptrdiff_t(run.size() / 2), run.end());
    return double(run[run.size() / 2]);
  };
  const double level = median_from(0), middle = double(run.size() - 1) / 2;
  const double slope = count < 2 * width ? 0 : (level - median_from(width)) / double(width);
  for (size_t i = 1; i <= extra; ++i)
    end[outwards * std::ptrdiff_t(i)] = float(level + slope * (middle + double(i)));
}

}  // namespace

Floats band_passed(const KernelSet& kernels, const Samples& row, const BandPass& filter) {
  const size_t lead = (whole_parts(filter.settling, kTraceSlack) + 1) * kTraceSlack;
  const size_t tail = filter.run_out() + kBandPassSlack;
  const size_t count = halved_length(row.length, filter.halvings);
  Floats memory(lead + halving_room(row.length, filter.halvings) + tail);
  float* const x = memory.data() + lead;
  visit_sample_type(row.type, [&](auto sample) {
    halve_row(kernels, row, double(sample_at<decltype(sample)>(row, 0, 0)), filter.halvings, x);
  });
  continue_line(x, -1, count, filter.run_out(), lead);
  continue_line(x + count - 1, 1, count, filter.run_out(), tail);
  Floats filtered(count + tail);
  kernels.meter.band_pass(x, count + filter.run_out(), filter.settling, filter.sections.data(),
                          filtered.data());
  return filtered;
}

}  // namespace pdfast
