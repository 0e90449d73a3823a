// Follows a sync voltage from one rising zero crossing to the next, in one range of frequencies.
#pragma once

#include "sync/wave.hpp"

namespace pdfast {

// From the end of the one before up to `until`. Where the sync was not followed, the rest is NaN.
// Times are in samples of the sync.
struct Cycle {
  double until, crossing = NAN, period = NAN;
  double rms = NAN, growth = 0;  // half a period after the crossing; and its change in a period
  bool is_clipped = false;
};

class Tracker {
 public:
  // It is given the means of `factor` samples, and follows voltages `slowness` times under the
  // mains.
  Tracker(double fs, size_t factor, double slowness);

  void feed(Toolkit& tools, const std::vector<double>& means);
  void close(Toolkit& tools);

  // `span` is that of the whole sync.
  SyncFault fault(double span) const;

  const std::vector<Cycle>& cycles() const { return cycles_; }
  size_t factor() const { return factor_; }
  double period() const { return length_ / count_ * double(factor_); }
  double rms() const { return std::sqrt(power_ / count_); }
  double clipped_share() const { return clipped_ / count_; }

 private:
  // From here on, times are in means.
  void examine(Toolkit& tools, Voltage voltage, bool last);
  void lock(Toolkit& tools, Voltage voltage, bool last);
  void follow(Voltage voltage);
  bool take_cycle(Voltage voltage, double crossing);
  bool accept(Voltage voltage, Voltage cycle, double period, double growth);
  void settle(double until, Cycle cycle = {});

  size_t factor_, step_;
  double shortest_, longest_;  // periods
  std::vector<double> means_;  // from origin_ on
  size_t origin_ = 0, examined_ = 0;
  Cycle latest_{};  // Its period is NaN until the sync is found, and after it is lost.
  std::vector<Cycle> cycles_;
  SyncFault refusal_ = SyncFault::no_cycle;
  // Of the cycles that were followed: sums, the largest swing, and the range.
  double count_ = 0, length_ = 0, power_ = 0, clipped_ = 0;
  double swing_ = 0, low_ = INFINITY, high_ = -INFINITY;
};

}  // namespace pdfast
