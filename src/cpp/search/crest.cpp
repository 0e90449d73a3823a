#include "search/crest.hpp"

#include <numeric>

namespace pdfast {
namespace {

Run around(size_t n, size_t reach, size_t length) {
  return {before(n, reach), std::min(n + reach + 1, length)};
}

template <class Size>
size_t largest_in(Run run, const Size& size) {
  size_t top = run.begin;
  float most = size(top);
  for (size_t n = run.begin + 1; n < run.end; ++n) {
    if (const float here = size(n); here > most) most = here, top = n;
  }
  return top;
}

// Noise can lift any lobe of a faint pulse to the top, so its crest is sought where it shows best.
Run where_crest_lies(const Event& event, const Background& background, const float* cleaned,
                     size_t length) {
  const size_t band =
      event.strength[kPlainBand] >= kPlainCrestStrength ? kPlainBand : event.strongest_band();
  const Run cell{event.top[band] * kCell, std::min((event.top[band] + 1) * kCell, length)};
  if (band == kPlainBand || (band == kSharpBand && background.sharp.empty())) return cell;
  if (band > kSharpBand)
    return around(cell.begin + kCell / 2, kCell / 2 + (size_t{1} << band), length);
  const Taps& taps = background.sharp;
  const size_t top = largest_in(cell, [&](size_t n) {
    return std::abs(
        std::inner_product(taps.begin(), taps.end(), cleaned + n - taps.size() / 2, 0.0f));
  });
  return around(top, 1, length);
}

// Whether the level jumps near n by this height or more, and holds on both sides. At an end of the
// record one side cannot show that.
bool is_step(const HeldChannel& x, size_t n, size_t hold, double height) {
  const size_t last = x.end() - 1, near = hold / 4;
  const auto level = [&](size_t place) {
    return (x[before(place, 1)] + x[std::min(place, last)] + x[std::min(place + 1, last)]) / 3;
  };
  const double left = level(before(n, near)), right = level(std::min(n + near, last));
  const double jump = std::abs(right - left);
  return jump > height / 2 && std::abs(level(before(n, hold)) - left) < kStepSag * jump &&
         std::abs(level(std::min(n + hold, last)) - right) < kStepSag * jump;
}

// Whether the recorded samples of this run span half the height.
bool shows_in_samples(const HeldChannel& x, Run run, size_t crest, double height) {
  const double top = x[crest];
  for (size_t d = 1; d < run.size(); d += 1 + d / 8) {
    const double left = x[std::max(before(crest, d), run.begin)];
    const double right = x[std::min(crest + d, run.end - 1)];
    if (std::max(std::abs(left - top), std::abs(right - top)) >= height / 2) return true;
  }
  return false;
}

// In cells: for how long the strongest band stays within a share of its top.
size_t length_of(const Event& event, const Bands& bands) {
  const size_t band = event.strength[kPlainBand] >= 1 ? kPlainBand : event.strongest_band();
  const float level = std::max(kLengthShare * event.strength[band], kFadedStrength);
  Run run = event.cells;
  while (run.size() > 1 && bands.strength(band, run.begin) < level) ++run.begin;
  while (run.size() > 1 && bands.strength(band, run.end - 1) < level) --run.end;
  return run.size();
}

}  // namespace

std::optional<Pulse> pulse_of(const Event& event, const Bands& bands, const Background& background,
                              const Stages& span, size_t hold) {
  const size_t length = span.recorded.end();
  const float* y = span.cleaned;
  const auto size = [&](size_t n) { return std::abs(y[n]); };
  size_t crest = largest_in(where_crest_lies(event, background, y, length), size);
  // The notch takes a part of the pulse with the lines. That matters only if it outweighs them.
  if (std::abs(span.levelled[crest] - y[crest]) > kPulseOverLines * background.lines_rms) {
    y = span.levelled;
    crest = largest_in(around(crest, event.part ? kFineCell : kCell, length), size);
  }
  const float height = size(crest);

  const size_t cells = length_of(event, bands);
  const size_t sharpest = event.top[event.strength[kSharpBand] >= 1 ? kSharpBand : kPlainBand];
  const size_t jump = largest_in(
      around(sharpest * kCell + kCell / 2, 2 * kCell, length),
      [&](size_t n) { return std::abs(span.levelled[n] - span.levelled[before(n, 1)]); });
  // A slow edge takes the longer time to settle.
  if (is_step(span.recorded, jump, hold, height) ||
      is_step(span.recorded, jump, 4 * hold, height) ||
      !shows_in_samples(span.recorded, around(crest, (cells + 2) * kCell, length), crest, height)) {
    return std::nullopt;
  }

  const float noise = kFadedStrength * bands.threshold(kPlainBand, crest / kCell);
  const Run samples = event.samples();
  const size_t start = std::min(samples.begin, crest);
  const double amplitude = span.recorded[crest];
  return Pulse{crest,
               std::min(cells * kCell, samples.size()),
               {start, std::max(samples.end, crest + 1)},
               amplitude,
               amplitude - y[crest],
               first_lobes(y + start, crest - start, noise)};
}

}  // namespace pdfast
