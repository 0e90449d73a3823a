// The delays at which many pairs of pulses gather, as those of an echo do.
#pragma once

#include <cstddef>
#include <vector>

namespace pdfast {

struct CrowdedDelay {
  double delay, width;     // It holds the delays within `width`,
  std::size_t begin, end;  // which are these,
  std::size_t count;       // and about so many.
  double nearby;           // The same width holds so many at delays nearby.
};

// The fullest first, and none with under `fewest` pairs. `delays` rise. A delay is known to within
// the greater of `jitter` and a small share of itself.
std::vector<CrowdedDelay> crowded_delays(const double* delays, std::size_t count, double jitter,
                                         std::size_t fewest);

}  // namespace pdfast
