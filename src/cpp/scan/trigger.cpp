#include "scan/trigger.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace pdfast {
namespace {

using std::size_t;

constexpr size_t kBaselineSamples = 127;
constexpr size_t kQuietRun = 128;  // samples ruled out at once, by a loop that vectorises

// Noise can lift a sample of a slowly decaying tail above all those near it. A new pulse has to
// stand this far above the signal just before it, if a larger pulse came shortly before that.
constexpr double kStandOut = 1.5;

template <class Sample>
class PeakFinder {
 public:
  PeakFinder(const Samples& channels, double level, size_t reach)
      : x_(channels), level_(level), reach_(reach), baseline_(channels.rows) {}

  void search_block(size_t begin, size_t end, std::vector<Peak>& peaks) {
    measure_baseline(end - std::min(end, kTriggerBlock), end);
    for (size_t run = begin, n = begin; run < end; run += kQuietRun) {
      const size_t run_end = std::min(run + kQuietRun, end);
      if (is_quiet(run, run_end)) continue;
      for (n = std::max(n, run); n < run_end;) n = height(n) >= level_ ? examine(n, peaks) : n + 1;
    }
  }

 private:
  double value(size_t channel, size_t n) const { return double(sample_at<Sample>(x_, channel, n)); }
  double height(size_t channel, size_t n) const {
    return std::abs(value(channel, n) - baseline_[channel]);
  }

  size_t highest_channel(size_t n) const {
    size_t best = 0;
    for (size_t channel = 1; channel < x_.rows; ++channel) {
      if (height(channel, n) > height(best, n)) best = channel;
    }
    return best;
  }

  double height(size_t n) const { return height(highest_channel(n), n); }

  // The greatest height from `far` to `near` samples before n.
  double highest_before(size_t n, size_t far, size_t near) const {
    double highest = 0;
    for (size_t i = n - std::min(n, far); i + near <= n; ++i)
      highest = std::max(highest, height(i));
    return highest;
  }

  // Records n if it is a peak, and gives the next sample that could be one.
  size_t examine(size_t n, std::vector<Peak>& peaks) const {
    const double top = height(n);
    const size_t end = std::min(n + reach_ + 1, x_.length);
    for (size_t later = n + 1; later < end; ++later) {
      if (height(later) > top) return later;
    }
    if (highest_before(n, reach_, 1) >= top) return end;
    const bool ringing = top < kStandOut * highest_before(n, reach_, reach_ / 3 + 1) &&
                         top <= highest_before(n, kRingingReaches * reach_, reach_ + 1);
    if (!ringing) {
      const size_t channel = highest_channel(n);
      peaks.push_back({std::int64_t(n), std::int64_t(channel), baseline_[channel]});
    }
    return end;
  }

  // The median of samples spread by the golden ratio, which no periodic signal keeps step with.
  void measure_baseline(size_t begin, size_t end) {
    std::array<double, kBaselineSamples> values;
    for (size_t channel = 0; channel < x_.rows; ++channel) {
      for (size_t i = 0; i < values.size(); ++i) {
        const size_t n = begin + (i * 40503 % 65536) * (end - begin) / 65536;
        values[i] =
            std::isfinite(value(channel, n)) ? value(channel, n) : 0;  // NaN cannot be sorted
      }
      std::nth_element(values.begin(), values.begin() + values.size() / 2, values.end());
      baseline_[channel] = values[values.size() / 2];
    }
  }

  // True only if every sample is below the level.
  bool is_quiet(size_t begin, size_t end) const {
    using Limits = std::numeric_limits<Sample>;
    const auto bound = [](double value) {  // The largest 64-bit integers round up as doubles.
      return Sample(
          std::clamp(value, double(Limits::lowest()), double(Limits::max()) * (1 - 1e-15)));
    };
    // Just inside the level, so that rounding to Sample cannot hide a crossing.
    const double margin = level_ * (1 - 1e-6) - (Limits::is_integer ? 1 : 0);
    for (size_t channel = 0; channel < x_.rows; ++channel) {
      const Sample low = bound(baseline_[channel] - margin),
                   high = bound(baseline_[channel] + margin);
      const auto scan = [&](const Samples& x) {
        int outside = 0;
        for (size_t n = begin; n < end; ++n) {
          const Sample sample = sample_at<Sample>(x, channel, n);
          outside |= !(sample > low) | !(sample < high);
        }
        return outside;
      };
      // The same loop twice: the compiler vectorises the one whose stride it knows.
      const Samples dense{x_.data, x_.type, x_.rows, x_.length, x_.row_stride, sizeof(Sample)};
      if (x_.sample_stride == sizeof(Sample) ? scan(dense) : scan(x_)) return false;
    }
    return true;
  }

  const Samples x_;
  const double level_;
  const size_t reach_;
  std::vector<double> baseline_;
};

}  // namespace

std::vector<Peak> find_peaks(const Samples& channels, size_t begin, size_t end, double level,
                             size_t reach) {
  std::vector<Peak> peaks;
  visit_sample_type(channels.type, [&](auto sample) {
    PeakFinder<decltype(sample)> finder(channels, level, reach);
    for (size_t block = begin; block < end; block += kTriggerBlock) {
      finder.search_block(block, std::min(block + kTriggerBlock, end), peaks);
    }
  });
  return peaks;
}

}  // namespace pdfast
