// The automatic trigger of models that were saved in format 2, which have to cut a record as they
// were trained to. It looks at what a predictor of the background leaves:
//   the residue, x[n] less its prediction from the samples before, which shows any pulse; and
//   the spike, x[n] less its prediction from both sides, which shows a faint, sharp one better.
// Each has a threshold that follows its own typical peaks.
#pragma once

#include <map>

#include "finding/predictor.hpp"
#include "finding/trace.hpp"
#include "tuning.hpp"

namespace pdfast {

// A pulse without the signal under it.
struct Crest {
  std::size_t place;
  float height;
  bool negative;  // whether its first lobe is
};

class PredictorTrigger {
 public:
  PredictorTrigger(const TraceKernels& kernels, std::size_t reach)
      : kernels_(&kernels), reach_(reach) {}

  // Extends `strength`, which is 1 at the threshold, as far as `deviation` allows.
  void update(const Trace& deviation, bool last, Trace& strength);

  // The pulse whose strength is greatest at n, with the predicted background taken away.
  // Its crest lies before `end`, which is at most half a reach after n.
  Crest crest_near(std::size_t n, std::size_t end, const Trace& deviation) const;

  void forget_before(std::size_t n);

  // A pulse that rises this far in one sample is found: the mean over the stream so far.
  double sensitivity() const { return sure_count_ ? sure_sum_ / sure_count_ : 0; }

 private:
  struct Filtered {
    Trace values, maxima;  // one maximum a block
  };
  struct TypicalPeak {
    float size;
    // Of the blocks' maxima: the upper quartile over the median, and that over the quiet blocks'.
    float under_loud, over_quiet;
  };
  struct Epoch {
    Predictor predictor;
    std::vector<float> error_growth;
  };

  void filter_epoch(const Trace& deviation, std::size_t end, bool last);
  void take_maxima(Filtered& filtered, bool last) const;
  TypicalPeak typical_peak(const Filtered& filtered, std::size_t block) const;
  float residue_threshold(const TypicalPeak& peak);
  std::size_t onset_before(std::size_t n, float typical) const;

  const TraceKernels* kernels_;
  std::size_t reach_;
  std::map<std::size_t, Epoch> epochs_;  // by their first sample
  Filtered residue_, spike_;
  Trace typical_residue_;                         // one value a group of blocks
  float quiet_unevenness_ = kQuietUnevenness[1];  // a running mean
  double sure_sum_ = 0, sure_count_ = 0;
};

}  // namespace pdfast
