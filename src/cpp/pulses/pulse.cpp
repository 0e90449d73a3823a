#include "pulses/pulse.hpp"

#include <numeric>

namespace pdfast {

void PolarityRule::count(FirstLobes lobes) {
  const FirstLobes changes = lobes ^ lobes >> 1;
  for (size_t k = 0; k < lobes_.size(); ++k) lobes_[k] += changes >> k & 1;
}

double PolarityRule::lobes_near(size_t share) const {
  return std::accumulate(&lobes_[share - kNearLobeShares], &lobes_[share + kNearLobeShares], 0.0);
}

void PolarityRule::adapt() {
  const double here = lobes_near(share_);
  if (here < kFewestDoubtfulLobes) return;
  // On each side, the nearest of the emptiest shares.
  size_t low = share_, high = share_;
  for (size_t k = share_; k-- > kUsualLobeShare - kFarthestLobeShares;) {
    if (lobes_near(k) < lobes_near(low)) low = k;
  }
  for (size_t k = share_ + 1; k <= kUsualLobeShare + kFarthestLobeShares; ++k) {
    if (lobes_near(k) < lobes_near(high)) high = k;
  }
  // Where lobes of every height occur, no share is better than the usual one.
  if (here < kLobeCrowding * std::max(lobes_near(low), lobes_near(high))) return;
  // It moves to the side on which the fewest pulses change their polarity or stay in doubt.
  const auto cost = [&](size_t from, size_t to, size_t share) {
    return std::accumulate(&lobes_[from], &lobes_[to], kLobeCrowding * lobes_near(share));
  };
  share_ = cost(low, share_, low) < cost(share_, high, high) ? low : high;
}

}  // namespace pdfast
