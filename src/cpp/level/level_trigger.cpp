#include "level/level_trigger.hpp"

namespace pdfast {

std::vector<Pulse> LevelTrigger::advance(const HeldChannel* held, bool last) {
  std::vector<Pulse> pulses;
  const auto step = [&](auto take_samples, bool ends) {
    for (size_t i = 0; i < loops_.size(); ++i) {
      (loops_[i].baseline.*take_samples)(held[i], loops_[i].deviation);
    }
    search(held, ends, pulses);
  };
  while (waits_for() <= held->end()) step(&Baseline::add_block, false);
  if (last) step(&Baseline::finish, true);
  return pulses;
}

void LevelTrigger::search(const HeldChannel* held, bool last, std::vector<Pulse>& pulses) {
  const size_t known = loops_[0].deviation.end(), end = last ? known : before(known, reach_ + 1);
  while (searched_ < end && (searched_ = first_reaching(level_, searched_, end)) < end) {
    const size_t n = searched_, horizon = std::min(n + reach_ + 1, known);
    const float top = largest(n, horizon);
    searched_ = first_reaching(top, n, horizon);
    if (searched_ > n) continue;
    searched_ = horizon;
    if (is_new_pulse(n, top)) pulses.push_back(pulse_at(n, held));
  }
  for (Loop& loop : loops_) {
    loop.deviation.forget_before(before(searched_, kRingingReaches * reach_));
  }
}

float LevelTrigger::largest(size_t begin, size_t end) const {
  float most = 0;
  for (const Loop& loop : loops_) {
    most = std::max(most, kernels_->largest_magnitude(loop.deviation.from(begin), end - begin));
  }
  return most;
}

// The first sample that is at least this far from the baseline, or `end`.
size_t LevelTrigger::first_reaching(float size, size_t begin, size_t end) const {
  constexpr size_t run = 256;  // ruled out at once
  while (begin < end && largest(begin, std::min(begin + run, end)) < size) begin += run;
  for (const Loop& loop : loops_) {
    size_t n = begin;
    while (n < std::min(begin + run, end) && !(std::abs(loop.deviation[n]) >= size)) ++n;
    if (n < std::min(begin + run, end)) end = n;
  }
  return end;
}

bool LevelTrigger::is_new_pulse(size_t n, float top) const {
  const size_t near = before(n, reach_);
  if (largest(near, n) >= top) return false;
  return top >= kStandOut * largest(near, before(n, reach_ / 3)) ||
         top > largest(before(n, kRingingReaches * reach_), near);
}

Pulse LevelTrigger::pulse_at(size_t n, const HeldChannel* held) const {
  const size_t loop = std::abs(loops_.back().deviation[n]) > std::abs(loops_[0].deviation[n]);
  const Trace& deviation = loops_[loop].deviation;
  const size_t start = before(n, reach_ / 3);
  const double amplitude = held[loop][n];
  return {n,
          reach_,
          {before(n, reach_), n + reach_ + 1},
          amplitude,
          amplitude - deviation[n],
          first_lobes(deviation.from(start), n - start, 0)};
}

}  // namespace pdfast
