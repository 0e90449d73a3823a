#include "sync/tracker.hpp"

namespace pdfast {
namespace {

size_t rounded(double place) { return size_t(std::llround(std::max(place, 0.0))); }

}  // namespace

Tracker::Tracker(double fs, size_t factor, double slowness) : factor_(factor) {
  const double rate = fs * slowness / double(factor);
  step_ = std::max<size_t>(rounded(rate * kSyncStepSeconds), 16);
  shortest_ = std::max(0.99 * rate / kHighestMainsHz, 8.0), longest_ = 1.01 * rate / kLowestMainsHz;
}

void Tracker::feed(Toolkit& tools, const std::vector<double>& means) {
  size_t first = origin_;  // of means_, which is cut back once
  means_.insert(means_.end(), means.begin(), means.end());
  while (examined_ + step_ <= first + means_.size()) {
    examined_ += step_;
    examine(tools, {means_.data() + (origin_ - first), examined_ - origin_}, false);
  }
  means_.erase(means_.begin(), means_.begin() + std::ptrdiff_t(origin_ - first));
}

void Tracker::close(Toolkit& tools) {
  examined_ = origin_ + means_.size();
  examine(tools, {means_.data(), means_.size()}, true);
  latest_.rms += latest_.growth;
  settle(INFINITY, latest_);
  means_ = std::vector<double>();
}

SyncFault Tracker::fault(double span) const {
  if (count_ == 0) return refusal_;
  // A surge lies outside the cycles that were followed, and a slower voltage moves those too.
  const double wander = length_ >= kFollowedShare * double(examined_) ? high_ - low_ : span;
  return wander > kMostWander * swing_ ? SyncFault::ripple : SyncFault::none;
}

void Tracker::examine(Toolkit& tools, Voltage voltage, bool last) {
  std::isnan(latest_.period) ? lock(tools, voltage, last) : follow(voltage);
  const bool is_lost = std::isnan(latest_.period);
  const size_t dropped = before(voltage.size, rounded(2.5 * (is_lost ? longest_ : latest_.period)));
  origin_ += dropped;
  if (is_lost && dropped) settle(double(origin_));
}

void Tracker::lock(Toolkit& tools, Voltage voltage, bool last) {
  auto sine = fit_sine(tools, voltage, shortest_, longest_, last ? kFewestCycles : kCyclesToLock);
  if (!sine) return;
  const std::vector<double> crossings = rising_crossings(voltage, sine->period);
  for (size_t i = 0; i + 1 < crossings.size(); ++i) {
    const double period = crossings[i + 1] - crossings[i];
    if (!(std::abs(period / sine->period - 1) < kCycleJitter)) continue;
    latest_.crossing = double(origin_) + crossings[i], latest_.period = period;
    settle(latest_.crossing - 1.25 * period);
    return follow(voltage);
  }
  if (!last) return;
  // It is too short for two crossings, so the sine has to give the period. What it lacks of a whole
  // cycle is the opposite of the half-cycle before.
  sine = with_harmonics(voltage, *sine);
  const size_t count = rounded(sine->period);
  std::vector<double> cycle(voltage.begin(), voltage.part(0, count).end());
  for (const double ends = voltage.high() + voltage.low(); cycle.size() < count;) {
    cycle.push_back(ends - cycle[cycle.size() - count / 2]);
  }
  if (!accept(voltage, {cycle.data(), count}, sine->period, 0)) return;
  latest_.period = sine->period;
  latest_.crossing = double(origin_) + (crossings.empty() ? sine->rising : crossings[0]);
}

// A few cycles at a time, so that a wave that decays is held against its own size.
void Tracker::follow(Voltage voltage) {
  bool is_lost = false;
  for (size_t end = 0; !is_lost && end < voltage.size;) {
    const double from = latest_.crossing, period = latest_.period;
    end = std::min(rounded(from - double(origin_) + 2.5 * period), voltage.size);
    const size_t start = before(end, rounded(3 * period));
    for (double crossing : rising_crossings(voltage.part(start, end), period)) {
      crossing += double(origin_ + start);
      if (crossing > from + period / 2 && (is_lost = !take_cycle(voltage, crossing))) break;
    }
    is_lost |= latest_.crossing == from && end < voltage.size;
  }
  if (is_lost || double(origin_ + voltage.size) > latest_.crossing + 1.25 * latest_.period) {
    latest_ = {};
  }
}

// Whether the cycle up to this crossing is one of the mains. If so, it is settled.
bool Tracker::take_cycle(Voltage voltage, double crossing) {
  const double period = crossing - latest_.crossing;
  if (std::abs(period / latest_.period - 1) > kCycleJitter) return false;
  const size_t end = rounded(crossing) - origin_, length = rounded(period);
  const double growth = growth_of(voltage.part(before(end, 2 * length), end + length), period);
  if (!accept(voltage, voltage.part(before(end, length), end), period, growth)) return false;
  latest_.period = period;
  settle(crossing, latest_);
  latest_.crossing = crossing;
  return true;
}

// Whether this cycle is one of the mains. If so, it counts towards the frequency and the RMS.
bool Tracker::accept(Voltage voltage, Voltage cycle, double period, double growth) {
  if (cycle.size < 2) return false;
  const double low = cycle.low(), high = cycle.high();
  const bool is_dwarfed = count_ == 0 && voltage.swing() > kMostWander * (high - low);
  const SyncFault fault = is_dwarfed ? SyncFault::ripple : fault_of_cycle(cycle, growth);
  if (fault != SyncFault::none) return refusal_ = fault, false;
  const double power = cycle.variance(), rms = std::sqrt(power);
  latest_.growth = std::isnan(latest_.rms) ? rms * growth : rms - latest_.rms;
  latest_.rms = rms, latest_.is_clipped = is_clipped(cycle);
  count_ += 1, length_ += period, power_ += power, clipped_ += latest_.is_clipped;
  swing_ = std::max(swing_, high - low), low_ = std::min(low_, low), high_ = std::max(high_, high);
  return true;
}

void Tracker::settle(double until, Cycle cycle) {
  const double factor = double(factor_);
  cycle.until = until * factor, cycle.period *= factor;
  cycle.crossing = (cycle.crossing + 0.5) * factor - 0.5;
  if (!(cycle.until > (cycles_.empty() ? 0 : cycles_.back().until))) return;
  if (!cycles_.empty() && std::isnan(cycles_.back().period) && std::isnan(cycle.period)) {
    cycles_.pop_back();
  }
  cycles_.push_back(cycle);
}

}  // namespace pdfast
