#include "pattern/swell.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <vector>

#include "pattern/turns.hpp"
#include "tuning.hpp"

namespace pdfast {

double swell_of(const float* levels, const double* turns, size_t count, double length) {
  using Wave = std::complex<double>;
  std::vector<std::array<Wave, std::size(kLobeHarmonics)>> cycles;
  double ends[2]{}, at_ends[2]{};
  for (size_t begin = 0, end = 0; begin < count; begin = end) {
    const double cycle = std::floor(turns[begin]);
    double sum = 0, known = 0;
    for (end = begin; end < count && turns[end] >= cycle && turns[end] < cycle + 1; ++end) {
      if (levels[end] > 0) sum += levels[end], ++known;
    }
    end = std::max(end, begin + 1);
    if (known == 0 || double(end - begin) * length < kWholeCycle) continue;
    auto& waves = cycles.emplace_back();
    for (size_t n = begin; n < end; ++n) {
      if (!(levels[n] > 0)) continue;
      const double relative = levels[n] * (known / sum) - 1, part = turns[n] - cycle;
      const Harmonics& turn = harmonics_at(part);
      for (size_t k = 0; k < waves.size(); ++k) {
        waves[k] += Wave(turn.re[kLobeHarmonics[k] - 1], turn.im[kLobeHarmonics[k] - 1]) *
                    (2 * relative / known);
      }
      const size_t side = part > 0.5;
      if (std::abs(part - double(side)) < kCycleEnd) ends[side] += relative, ++at_ends[side];
    }
  }
  // A swell comes back to where it began. Noise that grows or steps does not, and a rise of r
  // within a cycle gives the kth harmonic up to 2 r / (pi k).
  const double rise =
      at_ends[0] && at_ends[1] ? std::abs(ends[1] / at_ends[1] - ends[0] / at_ends[0]) : 0;
  const size_t lag = cycles.size() > 1;
  const double pairs = double(cycles.size() - lag);
  double swell = 0;
  for (size_t k = 0; k < std::size(kLobeHarmonics) && !cycles.empty(); ++k) {
    Wave sum = 0;
    double squares = 1e-300;
    for (size_t i = lag; i < cycles.size(); ++i) {
      const Wave pair = cycles[i][k] * std::conj(cycles[i - lag][k]);
      sum += pair, squares += std::norm(pair);
    }
    if (std::norm(sum) / squares < std::min(kRepeatingShare * pairs, kRepeatingCycles)) continue;
    swell = std::max(
        swell, std::sqrt(std::abs(sum) / pairs) - 4 * rise / (kTurn * double(kLobeHarmonics[k])));
  }
  return swell;
}

}  // namespace pdfast
