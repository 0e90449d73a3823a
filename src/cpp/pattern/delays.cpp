#include "pattern/delays.hpp"

#include <algorithm>

namespace pdfast {
namespace {

using std::size_t;

constexpr double kDelayWithin = 0.005;
constexpr size_t kMostDelays = 24;

}  // namespace

std::vector<CrowdedDelay> crowded_delays(const double* delays, size_t count, double jitter,
                                         size_t fewest) {
  const auto width_at = [&](size_t n) { return 2 * std::max(kDelayWithin * delays[n], jitter); };
  std::vector<float> counts(count);  // from each delay to one width later
  for (size_t n = 0, end = 0; n < count; counts[n] = float(end - n), ++n) {
    while (end < count && delays[end] <= delays[n] + width_at(n)) ++end;
  }
  // The greatest of each block of counts spares most of each search.
  constexpr size_t block = 256;
  std::vector<float> greatest((count + block - 1) / block);
  const auto fullest = [&](size_t begin, size_t length) {
    return std::max_element(&counts[begin], counts.data() + std::min(begin + length, count));
  };
  const auto measure = [&](size_t begin, size_t end) {
    for (size_t i = begin / block; i * block < end; ++i) greatest[i] = *fullest(i * block, block);
  };
  measure(0, count);

  std::vector<CrowdedDelay> found;
  while (count > 0 && found.size() < kMostDelays) {
    // After a machine's pulses, an echo also shows one period later. So the earliest goes first.
    const double enough = 0.8 * *std::max_element(greatest.begin(), greatest.end());
    size_t first = 0;
    while (greatest[first / block] < enough) first += block;
    while (counts[first] < enough) ++first;
    first = size_t(fullest(first, std::max(size_t(counts[first]), size_t{1})) - counts.data());
    const size_t held = size_t(counts[first]);
    if (held < std::max(fewest, size_t{1})) break;

    const double delay = delays[first + held / 2], width = width_at(first);
    const auto place = [&](double widths) {
      return size_t(std::lower_bound(delays, delays + count, delay + width * widths) - delays);
    };
    // A median passes over other echoes that lie nearby.
    std::vector<size_t> around;
    for (const double from : {-14, -10, -6, 2, 6, 10})
      around.push_back(place(from + 4) - place(from));
    std::sort(around.begin(), around.end());
    found.push_back({delay, width, place(-1), place(1), held, double(around[2] + around[3]) / 4});
    std::fill(counts.data() + place(-2), counts.data() + place(1), 0.0f);
    measure(place(-2), place(1));
  }
  return found;
}

}  // namespace pdfast
