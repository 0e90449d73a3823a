#include "search/drift.hpp"

#include <numeric>

namespace pdfast {
namespace {

void bridge(float* means, size_t blocks, Run lost) {
  if (lost.size() == blocks) return;
  const float left = means[lost.begin > 0 ? lost.begin - 1 : lost.end];
  const float right = lost.end < blocks ? means[lost.end] : left;
  for (size_t i = 0; i < lost.size(); ++i) {
    means[lost.begin + i] = left + (right - left) * float(i + 1) / float(lost.size() + 1);
  }
}

// The level in the middle of each `spacing` samples. The median slope is taken out first: without
// that, a pulse would shift the median along the hum.
std::vector<float> resistant_levels(const Toolkit& tools, const float* means, size_t count,
                                    size_t spacing) {
  constexpr size_t half = kKnotValues / 2;
  const size_t part = spacing / kBlock / kKnotValues, rows = whole_parts(count + 1, 16) * 16;
  std::vector<float> values(rows * kKnotValues), slopes((rows + 1) * half), medians(rows);
  for (size_t i = 0; i < count * kKnotValues; ++i) {
    values[i] = std::accumulate(means + i * part, means + (i + 1) * part, 0.0f) / float(part);
  }
  for (size_t k = 0; k < count; ++k) {
    const float* own = &values[k * kKnotValues];
    for (size_t i = 0; i < half; ++i) slopes[k * half + i] = (own[i + half] - own[i]) / float(half);
  }
  tools.trace.row_medians(slopes.data(), half, count, medians.data());
  for (size_t k = 0; k < count; ++k) {
    for (int i = 0; i < int(kKnotValues); ++i) {
      values[k * kKnotValues + size_t(i)] -= medians[k] * (float(i) - float(kKnotValues - 1) / 2);
    }
  }
  tools.trace.row_medians(values.data(), kKnotValues, count, medians.data());
  medians.resize(count);
  return medians;
}

// The next value of a parabola through the last three, or of what fewer allow.
float continued(const std::vector<float>& v) {
  const size_t n = v.size();
  return n >= 3 ? 3 * (v[n - 1] - v[n - 2]) + v[n - 3] : n == 2 ? 2 * v[1] - v[0] : v[0];
}

}  // namespace

DriftErrors remove_drift(const Toolkit& tools, float* x, size_t length, float* means,
                         const std::vector<Run>& lost, size_t spacing) {
  for (const Run& run : lost) bridge(means, whole_parts(length, kBlock), run);
  while (spacing > kKnotValues * kBlock && 3 * spacing > length) spacing /= 2;

  // Knot k lies in the middle of the samples from (k - 3) spacing on. Those outside are continued.
  std::vector<float> knots = resistant_levels(tools, means, length / spacing, spacing);
  if (knots.empty()) knots.push_back(tools.median(means, std::max<size_t>(length / kBlock, 1)));
  std::vector<float> errors{0};  // of a parabola that is continued by one knot
  for (size_t i = 3; i < knots.size(); ++i) {
    errors.push_back(std::abs(knots[i] - 3 * (knots[i - 1] - knots[i - 2]) - knots[i - 3]));
  }
  std::vector<float> rises{0};  // from one knot to the next, by which a bridge may be off
  for (size_t i = 1; i < knots.size() && !lost.empty(); ++i) {
    rises.push_back(std::abs(knots[i] - knots[i - 1]));
  }
  for (const size_t count : {4, 3}) {
    for (size_t i = 0; i < count; ++i) knots.push_back(continued(knots));
    std::reverse(knots.begin(), knots.end());
  }

  // A cubic B-spline, a half of a spacing at a time. It has no kinks, which would pass for pulses.
  // Each coefficient is its knot less a sixth of the bend there, so that it follows a cubic
  // exactly.
  const size_t half = spacing / 2;
  for (size_t n = 0; n < length; n += half) {
    const float* k = &knots[(n + half) / spacing];
    double c[4];
    for (size_t i = 0; i < 4; ++i) c[i] = (8.0 * k[i + 1] - k[i] - k[i + 2]) / 6;
    const double a0 = (c[0] + 4 * c[1] + c[2]) / 6, a1 = (c[2] - c[0]) / 2;
    const double a2 = (c[0] + c[2]) / 2 - c[1], a3 = (c[3] - c[0]) / 6 + (c[1] - c[2]) / 2;
    const double step = 1 / double(spacing), t = (double((n + half) % spacing) + 0.5) * step;
    const float cubic[] = {float(a0 + t * (a1 + t * (a2 + t * a3))),
                           float((a1 + t * (2 * a2 + 3 * t * a3)) * step),
                           float((a2 + 3 * t * a3) * step * step), float(a3 * step * step * step)};
    tools.search.subtract_cubic(x + n, std::min(half, length - n), cubic);
  }
  for (const Run& run : lost) {
    std::fill(x + run.begin * kBlock, x + std::min(run.end * kBlock, length), 0.0f);
  }
  return {kDriftErrors * quantile(errors, 0.75), kBridgeErrors * quantile(rises, 0.75)};
}

}  // namespace pdfast
