#include "acquire/band_pass.hpp"

namespace pdfast {
namespace {

constexpr size_t kHalvingReach = 4, kTile = 4096;

// Halves the values of a tile. At the ends of the trace they are mirrored, which gives no single
// noisy sample much weight. The kernel writes behind where it reads, so `out` may be x.
void halve(const KernelSet& kernels, float* x, size_t count, bool starts, bool ends, float* out) {
  if (ends) std::fill_n(x + count, kTraceSlack, 0.0f);
  for (size_t i = 1; i <= kHalvingReach; ++i) {
    const size_t inside = std::min(i, count - 1);
    if (starts) *(x - i) = x[inside];
    if (ends) x[count - 1 + i] = x[count - 1 - inside];
  }
  kernels.search.halve(x, whole_parts(count, 2), out);
}

// The first halving goes tile by tile, so that the samples at the full rate stay in the cache.
void halve_samples(const KernelSet& kernels, const Samples& row, double offset, float* out) {
  alignas(kCacheLineBytes) float tile[2 * kTile + 3 * kTraceSlack]{};
  for (size_t begin = 0, end; begin < row.length; begin = end) {
    end = row.length - begin < 2 * kTile ? row.length : begin + kTile;
    const size_t from = before(begin, kTraceSlack / 8),
                 to = std::min(end + kHalvingReach, row.length);
    float* const x = tile + kTraceSlack;
    kernels.trace.subtract_line(row, 0, from, to - from, offset, 0, x - (begin - from));
    halve(kernels, x, end - begin, begin == 0, end == row.length, out + begin / 2);
  }
}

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
  size_t count = filter.halvings ? whole_parts(row.length, 2) : row.length;
  Floats memory(lead + count + tail);
  float* const x = memory.data() + lead;
  double offset = 0;  // Wide samples lose it before they are rounded to float32.
  visit_sample_type(row.type,
                    [&](auto sample) { offset = double(sample_at<decltype(sample)>(row, 0, 0)); });
  filter.halvings ? halve_samples(kernels, row, offset, x)
                  : kernels.trace.subtract_line(row, 0, 0, count, offset, 0, x);
  for (size_t i = 1; i < filter.halvings; ++i, count = whole_parts(count, 2))
    halve(kernels, x, count, true, true, x);
  continue_line(x, -1, count, filter.run_out(), lead);
  continue_line(x + count - 1, 1, count, filter.run_out(), tail);
  Floats filtered(count + tail);
  kernels.meter.band_pass(x, count + filter.run_out(), filter.settling, filter.sections.data(),
                          filtered.data());
  return filtered;
}

}  // namespace pdfast
