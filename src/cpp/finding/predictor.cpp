#include "finding/predictor.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "tuning.hpp"

namespace pdfast {
namespace {

using std::size_t;
using Lags = std::array<double, kPredictorOrder + 1>;

// Without a taper, a strong carrier would leak over the whole spectrum.
std::array<float, kFittedSegment> hann(size_t length) {
  std::array<float, kFittedSegment> taper{};
  for (size_t n = 0; n < length; ++n) {
    taper[n] = float(std::pow(std::sin(std::acos(-1.0) * (double(n) + 0.5) / double(length)), 2));
  }
  return taper;
}

Lags background_autocorrelation(const TraceKernels& kernels, const float* x, size_t count) {
  static const auto usual_taper = hann(kFittedSegment);
  const size_t length = std::min(count, kFittedSegment);
  const auto taper = length == kFittedSegment ? usual_taper : hann(length);
  std::vector<Lags> segments(std::min(kFittedSegments, count / length));
  const size_t spacing = count / segments.size();
  float largest = 0;
  for (size_t i = 0; i < segments.size(); ++i) {
    largest = std::max(largest, kernels.largest_magnitude(x + i * spacing, length));
  }
  if (!std::isnormal(largest)) return {};

  std::vector<double> energies;
  std::array<float, kFittedSegment + kTraceSlack> tapered{};
  const float gain = 1 / largest;  // So that squares neither overflow nor vanish.
  for (size_t i = 0; i < segments.size(); ++i) {
    const float* from = x + i * spacing;
    for (size_t n = 0; n < length; ++n) tapered[n] = from[n] * gain * taper[n];
    kernels.autocorrelation(tapered.data(), length, kPredictorOrder + 1, segments[i].data());
    energies.push_back(segments[i][0]);
  }

  // Beyond the quietest quarter, a segment has the less say the louder it is.
  std::sort(energies.begin(), energies.end());
  const double quiet = std::max(energies[energies.size() / 4], 1e-30);
  Lags total{};
  for (const Lags& segment : segments) {
    const double share = quiet / std::max(segment[0], quiet);
    for (size_t lag = 0; lag < total.size(); ++lag) total[lag] += share * share * segment[lag];
  }
  return total;
}

}  // namespace

// Levinson's recursion.
Predictor::Predictor(const TraceKernels& kernels, const float* x, size_t count) {
  const Lags r = background_autocorrelation(kernels, x, count);
  Lags a{1};
  double error = r[0] * (1 + kPredictorRidge);
  for (size_t order = 1; order <= kPredictorOrder && error > 0; ++order) {
    double sum = 0;
    for (size_t j = 0; j < order; ++j) sum += a[j] * r[order - j];
    const double reflection = -sum / error;
    if (!(std::abs(reflection) < 1)) break;  // Rounding has used up what there is to predict.
    const Lags last = a;
    for (size_t j = 1; j <= order; ++j) a[j] += reflection * last[order - j];
    error *= 1 - reflection * reflection;
  }
  std::copy(a.begin(), a.end(), taps.begin());
}

std::vector<float> Predictor::continued(const float* past, size_t count) const {
  // Each known sample adds its part to all that follow, which vectorises where a sum would not.
  std::vector<float> x(count + 2 * kPredictorOrder);
  for (size_t n = 0; n < kPredictorOrder + count; ++n) {
    const float known = n < kPredictorOrder ? past[n] : x[n];
    for (size_t j = 1; j <= kPredictorOrder; ++j) x[n + j] -= taps[j] * known;
  }
  return {x.begin() + kPredictorOrder, x.end() - kPredictorOrder};
}

std::vector<float> Predictor::error_growth(size_t count) const {
  std::array<float, kPredictorOrder> impulse{};
  impulse.back() = 1;
  std::vector<float> growth = continued(impulse.data(), count);
  float variance = 1;
  for (float& value : growth) {
    const float response = std::exchange(value, std::sqrt(variance));
    variance += response * response;
  }
  return growth;
}

}  // namespace pdfast
