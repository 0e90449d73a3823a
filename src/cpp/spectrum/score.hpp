// From samples to scores in one pass. Spectra and kernel values never leave the cache.
#pragma once

#include "spectrum/plan.hpp"

namespace pdfast::PDFAST_ISA {

PDFAST_INLINE double standard_score(double log_sum, const Threshold& threshold) {
  return (log_sum - threshold.offset) * (1 / threshold.scale);
}

template <class T>
void one_class_scores(const ScorePlan& opaque, const Samples& pulses, const Threshold* thresholds,
                      bool least_only, double* scores, const Execution& execution) {
  const auto& plan = ModelPlan<T>::of(opaque);
  const size_t views = plan.views();
  plan.run(pulses, execution, [&](Workspace<T>& work, PulseGroups& groups) {
    for (size_t first; groups.next(first);) {
      const size_t rows = work.load(pulses, first);
      for (size_t i = 0; i < views; ++i) {
        T log_sum[kTileLanes<T>];
        work.kernel.log_sums(plan.support(i), work.spectra[i], rows, log_sum);
        const Threshold threshold = thresholds[i];
        for (size_t row = 0; row < rows; ++row) {
          const double any_score = standard_score(log_sum[row], threshold);
          const double score = work.has_spectrum(row) ? any_score : kNan;
          double& out = least_only ? scores[first + row] : scores[(first + row) * views + i];
          out = least_only && i > 0 ? min(out, score) : score;
        }
      }
    }
  });
}

template <class T>
void kernel_sums(const ScorePlan& opaque, const Samples& pulses, double* sums,
                 const Execution& execution) {
  const auto& plan = ModelPlan<T>::of(opaque);
  const SupportSet<T>& set = plan.support(0);
  const size_t count = set.weights.size() / set.count;
  plan.run(pulses, execution, [&](Workspace<T>& work, PulseGroups& groups) {
    for (size_t first; groups.next(first);) {
      const size_t rows = work.load(pulses, first);
      work.kernel.weighted_sums(set, work.spectra[0], rows, [&](size_t f, const T* sum) {
        for (size_t row = 0; row < rows; ++row) {
          sums[(first + row) * count + f] = work.has_spectrum(row) ? sum[row] : kNan;
        }
      });
    }
  });
}

}  // namespace pdfast::PDFAST_ISA
