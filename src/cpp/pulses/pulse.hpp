// A pulse as either trigger finds it, and the rule for its polarity.
#pragma once

#include <array>
#include <cmath>

#include "runtime/held.hpp"
#include "tuning.hpp"

namespace pdfast {

// Bit k says whether the first sample to reach share_of_peak(k) is negative.
using FirstLobes = std::uint32_t;
constexpr size_t kLobeShares = 32, kUsualLobeShare = 13;
constexpr float share_of_peak(size_t k) {
  return kFirstLobe + kLobeShareStep * (float(k) - float(kUsualLobeShare));
}

struct Pulse {
  size_t crest;
  size_t length;               // for which it stays near its peak
  Run busy;                    // the samples in which it could hide another pulse
  double amplitude, baseline;  // the sample at the crest, and the level there without the pulse
  FirstLobes lobes;
};

// x runs from the pulse's start to its crest, x[crest]. What lies under `noise` is no lobe.
inline FirstLobes first_lobes(const float* x, size_t crest, float noise) {
  const float height = std::abs(x[crest]);
  FirstLobes lobes = 0;
  for (size_t k = 0, n = 0; k < kLobeShares; ++k) {
    const float least = std::min(std::max(share_of_peak(k) * height, noise), height);
    while (std::abs(x[n]) < least) ++n;
    lobes |= FirstLobes(x[n] < 0) << k;
  }
  return lobes;
}

// Polarity is the sign of the first lobe that reaches a share of the peak. If a source's first lobe
// is just that high, noise would decide. The share then moves to where few lobes lie.
class PolarityRule {
 public:
  void count(FirstLobes lobes);
  void adapt();
  int polarity(FirstLobes lobes) const { return lobes >> share_ & 1 ? -1 : 1; }

 private:
  double lobes_near(size_t share) const;

  std::array<double, kLobeShares - 1> lobes_{};  // that peak between each share and the next
  size_t share_ = kUsualLobeShare;
};

}  // namespace pdfast
