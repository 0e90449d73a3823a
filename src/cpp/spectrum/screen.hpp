// Finds the pulses that score at or under a level, without scoring the others. A view that its
// bound clears scores above the level, so it cannot be the least view of a pulse that is found.
#pragma once

#include "spectrum/score.hpp"

namespace pdfast::PDFAST_ISA {

// One thread's share of the work.
template <class T>
class Screen {
 public:
  Screen(const ModelPlan<T>& plan, Workspace<T>& work, const Threshold* thresholds, double level,
         double* scores)
      : plan_(plan),
        work_(work),
        suspects_(work.no_suspects()),
        thresholds_(thresholds),
        level_(level),
        scores_(scores) {}

  // Takes the tile of pulses from `first` on. Their scores are final only after finish().
  void add(const Samples& pulses, size_t first) {
    const size_t rows = work_.load(pulses, first);
    for (size_t lane = 0; lane < rows; ++lane) {
      scores_[first + lane] = work_.has_spectrum(lane) ? kInfinity : kNan;
    }
    for (size_t view = 0; view < plan_.views(); ++view) {
      VecMask<T> cleared[kTileVectors];
      plan_.bound(view).clear(work_.spectra[view], thresholds_[view], level_, cleared);
      for (size_t v = 0; v < kTileVectors; ++v) {
        if (!any(~cleared[v])) continue;
        for (size_t lane = v * kLanes<T>; lane < min((v + 1) * kLanes<T>, rows); ++lane) {
          if (!cleared[v][lane % kLanes<T>] && work_.has_spectrum(lane)) {
            gather(view, lane, first + lane);
          }
        }
      }
    }
  }

  // Gives the number of full sums that were taken.
  size_t finish() {
    for (size_t view = 0; view < plan_.views(); ++view) {
      if (suspects_[view].count > 0) score_suspects(view);
    }
    return full_sums_;
  }

 private:
  void gather(size_t view, size_t lane, size_t row) {
    Suspects<T>& queue = suspects_[view];
    copy_values<T>(work_.spectra[view], lane, queue.spectra, queue.count);
    queue.rows[queue.count++] = row;
    if (queue.count == kTileLanes<T>) score_suspects(view);
  }

  void score_suspects(size_t view) {
    Suspects<T>& queue = suspects_[view];
    T log_sum[kTileLanes<T>];
    work_.kernel.log_sums(plan_.support(view), queue.spectra, queue.count, log_sum);
    for (size_t lane = 0; lane < queue.count; ++lane) {
      const double score = standard_score(log_sum[lane], thresholds_[view]);
      double& least = scores_[queue.rows[lane]];
      if (score <= level_) least = min(least, score);
    }
    full_sums_ += queue.count;
    queue.count = 0;
  }

  const ModelPlan<T>& plan_;
  Workspace<T>& work_;
  Suspects<T>* suspects_;
  const Threshold* thresholds_;
  double level_;
  double* scores_;
  size_t full_sums_ = 0;
};

template <class T>
size_t screen(const ScorePlan& opaque, const Samples& pulses, const Threshold* thresholds,
              double level, double* scores, const Execution& execution) {
  const auto& plan = ModelPlan<T>::of(opaque);
  size_t full_sums = 0;
  plan.run(pulses, execution, [&](Workspace<T>& work, PulseGroups& groups) {
    Screen<T> share(plan, work, thresholds, level, scores);
    for (size_t first; groups.next(first);) share.add(pulses, first);
    __atomic_fetch_add(&full_sums, share.finish(), __ATOMIC_RELAXED);
  });
  return full_sums;
}

}  // namespace pdfast::PDFAST_ISA
