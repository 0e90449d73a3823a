#include "finding/finder.hpp"

#include <cmath>
#include <limits>

#include "tuning.hpp"

namespace pdfast {
namespace {

using std::size_t;

// Whether the samples differ by more than the two smallest steps among them. On a quiet range, a
// digitiser's rare single steps stand far above its flat background, and are no pulses.
bool exceeds_two_steps(const HeldChannel& x, size_t begin, size_t end) {
  double low = x[begin], high = low, last = low, step = std::numeric_limits<double>::infinity();
  for (size_t n = begin + 1; n < end && !(high - low > 2.5 * step); ++n) {
    const double value = x[n];
    if (value != last) step = std::min(step, std::abs(value - last));
    low = std::min(low, value), high = std::max(high, value), last = value;
  }
  return high - low > 2.5 * step;
}

}  // namespace

Finder::Finder(const TraceKernels& kernels, size_t channels, std::optional<double> level,
               size_t reach, size_t block)
    : kernels_(&kernels), level_(level), reach_(reach) {
  Channel channel{Baseline(kernels, block), std::nullopt};
  if (!level) channel.automatic.emplace(kernels, reach);
  channels_.assign(channels, channel);
}

std::vector<Peak> Finder::advance(const Samples& held, size_t origin, bool last) {
  std::vector<Peak> peaks;
  const auto step = [&](auto take_samples, bool ends) {
    for (size_t row = 0; row < channels_.size(); ++row) {
      Channel& channel = channels_[row];
      (channel.baseline.*take_samples)({held, row, origin}, channel.deviation);
      update_strength(channel, ends);
    }
    search(held, origin, ends, peaks);
  };
  while (waits_for() <= origin + held.length) step(&Baseline::add_block, false);
  if (last) step(&Baseline::finish, true);
  seen_ = last ? std::numeric_limits<size_t>::max() : origin + held.length;
  return peaks;
}

size_t Finder::needs_from() const {
  return std::min(before(searched_, reach_), channels_[0].baseline.needs_from());
}

double Finder::sensitivity() const {
  double worst = 0;
  for (const Channel& channel : channels_) {
    worst = std::max(worst, level_ ? *level_ : channel.automatic->sensitivity());
  }
  return worst;
}

void Finder::update_strength(Channel& channel, bool last) const {
  if (channel.automatic)
    return channel.automatic->update(channel.deviation, last, channel.strength);
  const size_t begin = channel.strength.end(), end = channel.deviation.end();
  const float* deviation = channel.deviation.from(begin);
  kernels_->larger_ratio(deviation, float(*level_), deviation, float(*level_), end - begin,
                         channel.strength.extend_to(end));
}

void Finder::search(const Samples& held, size_t origin, bool last, std::vector<Peak>& peaks) {
  // A crest may lie half a reach after n, and its window ends a reach after that.
  const size_t known = channels_[0].strength.end();
  const size_t end = last ? known : before(known, reach_ + reach_ / 2 + 1);
  while (searched_ < end && (searched_ = first_reaching(1, searched_, end)) < end) {
    const size_t n = searched_, horizon = std::min(n + reach_ + 1, known);
    const float top = strongest(n, horizon);
    searched_ = first_reaching(top, n, horizon);
    if (searched_ > n) continue;
    searched_ = horizon;
    if (!is_new_pulse(n, top)) continue;
    if (const auto peak = peak_at(n, held, origin)) peaks.push_back(*peak);
  }

  const size_t needed =
      before(searched_, kRingingReaches * reach_ + kPredictorOrder + kOnsetMargin);
  for (Channel& channel : channels_) {
    channel.deviation.forget_before(needed);
    channel.strength.forget_before(needed);
    if (channel.automatic) channel.automatic->forget_before(needed);
  }
}

float Finder::strongest(size_t begin, size_t end) const {
  float most = 0;
  for (const Channel& channel : channels_) {
    most = std::max(most, kernels_->largest_magnitude(channel.strength.from(begin), end - begin));
  }
  return most;
}

// The first sample with at least this strength, or `end`.
size_t Finder::first_reaching(float strength, size_t begin, size_t end) const {
  constexpr size_t run = 256;  // ruled out at once
  while (begin < end && strongest(begin, std::min(begin + run, end)) < strength) begin += run;
  for (const Channel& channel : channels_) {
    size_t n = begin;
    while (n < std::min(begin + run, end) && !(channel.strength[n] >= strength)) ++n;
    if (n < std::min(begin + run, end)) end = n;
  }
  return end;
}

// Where the pulse at n has faded, if that is before `end`.
size_t Finder::faded_after(size_t n, size_t end) const {
  const size_t pause = reach_ / kOnsetGapsInReach + 1;
  size_t start = n + 1;
  for (size_t loud; start + pause <= end; start = loud + 1) {
    if ((loud = first_reaching(kFaded, start, start + pause)) == start + pause) return start;
  }
  return end;
}

bool Finder::is_new_pulse(size_t n, float top) const {
  const size_t near = before(n, reach_);
  if (strongest(near, n) >= top) return false;
  return top >= kStandOut * strongest(near, before(n, reach_ / 3)) ||
         top > strongest(before(n, kRingingReaches * reach_), near);
}

std::optional<Peak> Finder::peak_at(size_t n, const Samples& held, size_t origin) const {
  size_t row = 0;
  for (size_t other = 1; other < channels_.size(); ++other) {
    if (channels_[other].strength[n] > channels_[row].strength[n]) row = other;
  }
  const Channel& channel = channels_[row];
  const HeldChannel x{held, row, origin};
  const size_t end = std::min(n + reach_, channel.strength.end());
  Crest crest{};
  if (!channel.automatic) {
    crest = crest_at(n, channel.deviation);
  } else if (exceeds_two_steps(x, before(n, reach_), end)) {
    // Farther on, the predicted background may be so wrong that it passes for the pulse.
    const size_t crest_end =
        std::min({faded_after(n, end) + kCrestMargin, n + reach_ / 2 + 1, end});
    crest = channel.automatic->crest_near(n, crest_end, channel.deviation);
  } else {
    return std::nullopt;
  }
  return Peak{std::int64_t(crest.place), std::int64_t(row), x[crest.place] - crest.height,
              std::int8_t(crest.negative ? -1 : 1)};
}

Crest Finder::crest_at(size_t n, const Trace& deviation) const {
  size_t lobe = before(n, reach_ / 3);
  while (std::abs(deviation[lobe]) < kFirstLobe * std::abs(deviation[n])) ++lobe;
  return {n, deviation[n], deviation[lobe] < 0};
}

}  // namespace pdfast
