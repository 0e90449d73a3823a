#include "level/baseline.hpp"

#include <array>

#include "tuning.hpp"

namespace pdfast {

using std::size_t;

void Baseline::add_block(const HeldChannel& x, Trace& deviation) {
  add_knot(x, next_end(), deviation);
}

void Baseline::finish(const HeldChannel& x, Trace& deviation) {
  if (x.end() > measured_) add_knot(x, x.end(), deviation);
  subtract(x, knot_.slope, x.end(), deviation);
}

// Tukey's resistant line: the medians of the two halves give the slope, and the median of what is
// left gives the level. Without the slope, a pulse would shift the median along the hum.
Baseline::Knot Baseline::measure(const HeldChannel& x, size_t begin, size_t end) const {
  constexpr size_t count = kBaselineSamples, half = count / 2;
  const auto median = [&](const float* values, size_t size) {
    const size_t rank = size / 2;
    float value;
    kernels_->order_statistics(values, size, &rank, 1, &value);
    return value;
  };

  std::array<float, count + kTraceSlack> values{};
  std::array<float, count> places;
  const size_t length = end - begin, middle = begin + length / 2;
  const double offset = x[middle];
  visit_sample_type(x.samples.type, [&](auto sample) {
    for (size_t i = 0; i < count; ++i) {
      // One sample in each of `count` equal parts. The golden ratio sets its place in the part,
      // so that no carrier keeps step with the samples.
      const size_t n = (i * 65536 + i * 40503 % 65536) * length / (65536 * count);
      const auto value = sample_at<decltype(sample)>(x.samples, 0, begin + n - x.origin);
      values[i] = float(double(value) - offset);
      places[i] = float(int(n) - int(length / 2));
    }
  });

  float slope = 0;  // In less than a block, one pulse could fill a half.
  if (length == block_) {
    slope = (median(&values[half + 1], half) - median(&values[0], half)) /
            (places[half + 1 + half / 2] - places[half / 2]);
  }
  for (size_t i = 0; i < count; ++i) values[i] -= slope * places[i];
  return {middle, offset + median(values.data(), count), slope};
}

void Baseline::add_knot(const HeldChannel& x, size_t end, Trace& deviation) {
  const Knot last = std::exchange(knot_, measure(x, before(end, block_), end));
  const double slope =
      measured_ == 0 ? knot_.slope : (knot_.level - last.level) / double(knot_.place - last.place);
  subtract(x, slope, knot_.place, deviation);
  measured_ = end;
}

// Subtracts the line of this slope through the latest knot.
void Baseline::subtract(const HeldChannel& x, double slope, size_t end, Trace& deviation) const {
  const size_t begin = deviation.end();
  const double start = knot_.level + slope * (double(begin) - double(knot_.place));
  kernels_->subtract_line(x.samples, 0, begin - x.origin, end - begin, start, slope,
                          deviation.extend_to(end));
}

}  // namespace pdfast
