#include "acquire/halving.hpp"

namespace pdfast {
namespace {

constexpr size_t kHalvingReach = 4, kTile = 4096;

// Halves the values of a tile. At the ends of the trace they are mirrored, which gives no single
// noisy sample much weight. The kernel writes behind where it reads, so `out` may be x.
void halve(const KernelSet& kernels, float* x, size_t count, bool starts, bool ends, float* out) {
  std::fill_n(x + count + (ends ? 0 : kHalvingReach), kTraceSlack, 0.0f);
  for (size_t i = 1; i <= kHalvingReach; ++i) {
    const size_t inside = std::min(i, count - 1);
    if (starts) *(x - i) = x[inside];
    if (ends) x[count - 1 + i] = x[count - 1 - inside];
  }
  kernels.search.halve(x, whole_parts(count, 2), out);
}

// The first halving goes tile by tile, so that the samples at the full rate stay in the cache.
void halve_samples(const KernelSet& kernels, const Samples& row, double offset, float* out) {
  alignas(kCacheLineBytes) float tile[2 * kTile + 3 * kTraceSlack];
  for (size_t begin = 0, end; begin < row.length; begin = end) {
    end = row.length - begin < 2 * kTile ? row.length : begin + kTile;
    const size_t from = before(begin, kTraceSlack / 8),
                 to = std::min(end + kHalvingReach, row.length);
    float* const x = tile + kTraceSlack;
    kernels.trace.subtract_line(row, 0, from, to - from, offset, 0, x - (begin - from));
    halve(kernels, x, end - begin, begin == 0, end == row.length, out + begin / 2);
  }
}

}  // namespace

void halve_row(const KernelSet& kernels, const Samples& row, double offset, size_t halvings,
               float* out) {
  if (halvings == 0) return kernels.trace.subtract_line(row, 0, 0, row.length, offset, 0, out);
  halve_samples(kernels, row, offset, out);
  for (size_t i = 1; i < halvings; ++i)
    halve(kernels, out, halved_length(row.length, i), true, true, out);
}

}  // namespace pdfast
