#include "acquire/band_pass.hpp"

#include <cstring>
#include <numeric>

#include "search/span.hpp"

namespace pdfast {
namespace {

constexpr size_t kHalvingReach = 4, kRestSamples = 32;

// The filter's states would otherwise sink into denormal numbers where the signal is still.
constexpr double kTrickle = 1e-200;

// The ends are mirrored, which gives no single noisy sample much weight.
void mirror_ends(float* x, size_t count) {
  for (size_t i = 1; i <= kHalvingReach; ++i) {
    const size_t inside = std::min(i, count - 1);
    *(x - i) = x[inside], x[count - 1 + i] = x[count - 1 - inside];
  }
}

// In the transposed direct form.
void run_biquads(const float* x, size_t count, const Biquad& f, const Biquad& g, float* out) {
  const size_t first = std::clamp<size_t>(count / 10, 1, kRestSamples);
  const double rest = std::accumulate(x, x + first, 0.0) / double(first);
  double f1 = 0, f2 = 0, g1 = 0, g2 = 0;
  for (size_t n = 0; n < count; ++n) {
    const double u = (x[n] - rest) + kTrickle, v = f[0] * u + f1;
    f1 = (f[1] * u + f2) - f[4] * v, f2 = f[2] * u - f[5] * v;
    const double w = g[0] * v + g1;
    g1 = (g[1] * v + g2) - g[4] * w, g2 = (g[2] * v + kTrickle) - g[5] * w;
    out[n] = float(w);
  }
}

}  // namespace

void band_pass(const KernelSet& kernels, const Samples& rows, size_t halvings,
               const std::array<Biquad, 2>& sections, float* out) {
  const size_t room = (whole_parts(rows.length, kTraceSlack) + 3) * kTraceSlack;
  Floats memory(2 * room);
  for (size_t row = 0; row < rows.rows; ++row) {
    float *x = memory.data() + kTraceSlack, *spare = x + room;
    double offset = 0;  // Wide samples lose it before they are rounded to float32.
    visit_sample_type(rows.type, [&](auto sample) {
      offset = double(sample_at<decltype(sample)>(rows, row, 0));
    });
    kernels.trace.subtract_line(rows, row, 0, rows.length, offset, 0, x);
    size_t count = rows.length;
    for (size_t i = 0; i < halvings; ++i, std::swap(x, spare)) {
      std::fill_n(x + count, kTraceSlack, 0.0f);
      mirror_ends(x, count);
      count = halved_length(count, 1);
      kernels.search.halve(x, count, spare);
    }
    run_biquads(x, count, sections[0], sections[1], out + row * count);
  }
}

// Without their signs, floats are in the order of their bits, and the compiler vectorises that.
void cell_peaks(const float* x, size_t count, size_t cell, float* out) {
  for (size_t first = 0; first < count; first += cell) {
    std::int32_t most = 0;
    for (size_t n = first; n < std::min(first + cell, count); ++n) {
      std::int32_t bits;
      std::memcpy(&bits, x + n, sizeof bits);
      most = std::max(most, bits & 0x7fffffff);
    }
    std::memcpy(out++, &most, sizeof most);
  }
}

}  // namespace pdfast
