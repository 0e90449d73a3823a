// exp(i k phase) for the harmonics k from 1 to kHarmonics, from a table.
#pragma once

#include <cmath>
#include <vector>

#include "tuning.hpp"

namespace pdfast {

using std::size_t;

struct Harmonics {
  float re[kHarmonics], im[kHarmonics];
};

// `turns` is the phase in cycles, and finite.
inline const Harmonics& harmonics_at(double turns) {
  static const std::vector<Harmonics> table = [] {
    std::vector<Harmonics> all(kPhaseSteps);
    for (size_t n = 0; n < kPhaseSteps; ++n) {
      all[n].re[0] = float(std::cos(kTurn * double(n) / kPhaseSteps));
      all[n].im[0] = float(std::sin(kTurn * double(n) / kPhaseSteps));
    }
    for (size_t n = 0; n < kPhaseSteps; ++n) {
      for (size_t k = 1; k < kHarmonics; ++k) {
        const Harmonics& same = all[n * (k + 1) % kPhaseSteps];
        all[n].re[k] = same.re[0], all[n].im[k] = same.im[0];
      }
    }
    return all;
  }();
  const double steps = turns * kPhaseSteps;
  return table[size_t(static_cast<long long>(steps + (steps < 0 ? -0.5 : 0.5))) % kPhaseSteps];
}

}  // namespace pdfast
