#include "finding/predictor_trigger.hpp"

#include <cmath>
#include <limits>

#include "tuning.hpp"

namespace pdfast {

using std::size_t;

constexpr size_t kThresholdGroup = kThresholdGroupBlocks * kThresholdBlock;

void PredictorTrigger::update(const Trace& deviation, bool last, Trace& strength) {
  while (deviation.end() >= residue_.values.end() + kEpoch) {
    filter_epoch(deviation, residue_.values.end() + kEpoch, false);
  }
  if (last) filter_epoch(deviation, deviation.end(), true);

  for (size_t begin; (begin = strength.end()) < spike_.values.end();) {
    const size_t block =
        before(begin / kThresholdBlock, (kThresholdBlocks - kThresholdGroupBlocks) / 2);
    if (!last && block + kThresholdBlocks > spike_.maxima.end()) return;
    const TypicalPeak peak = typical_peak(residue_, block);
    const float typical = peak.size, threshold = residue_threshold(peak) * typical;
    *typical_residue_.extend_to(begin / kThresholdGroup + 1) = typical;
    sure_sum_ += threshold + kSureMargin * typical, sure_count_ += 1;
    const size_t end = std::min(begin + kThresholdGroup, spike_.values.end());
    kernels_->larger_ratio(residue_.values.from(begin), threshold, spike_.values.from(begin),
                           kSpikeThreshold * typical_peak(spike_, block).size, end - begin,
                           strength.extend_to(end));
  }
}

void PredictorTrigger::filter_epoch(const Trace& deviation, size_t end, bool last) {
  const size_t begin = residue_.values.end();
  if (epochs_.empty() || end - begin >= kEpoch / 4) {  // A short last one keeps the last predictor.
    const Predictor fitted(*kernels_, deviation.from(begin), end - begin);
    epochs_.emplace(begin, Epoch{fitted, fitted.error_growth(reach_ + kOnsetMargin + 1)});
  }
  const auto& taps = epochs_.rbegin()->second.predictor.taps;
  auto reversed = taps;
  std::reverse(reversed.begin(), reversed.end());

  // The record's first samples have no past to be predicted from, and its last have no future.
  const size_t first = std::min(std::max(begin, kPredictorOrder), end);
  float* residue = residue_.values.extend_to(end);
  std::fill(residue, residue + (first - begin), 0.0f);
  if (first < end) {
    kernels_->filter(deviation.from(first - kPredictorOrder), reversed.data(), end - first,
                     residue + (first - begin));
  }
  std::fill_n(residue + (end - begin), kPredictorOrder, 0.0f);

  const size_t from = spike_.values.end(), to = last ? end : end - kPredictorOrder;
  kernels_->filter(residue_.values.from(from), taps.data(), to - from, spike_.values.extend_to(to));
  take_maxima(residue_, last);
  take_maxima(spike_, last);
}

void PredictorTrigger::take_maxima(Filtered& filtered, bool last) const {
  const size_t end = filtered.values.end(), first = filtered.maxima.end();
  const size_t blocks = (end + (last ? kThresholdBlock - 1 : 0)) / kThresholdBlock;
  float* maxima = filtered.maxima.extend_to(blocks);
  for (size_t n = first * kThresholdBlock; n < blocks * kThresholdBlock; n += kThresholdBlock) {
    *maxima++ =
        kernels_->largest_magnitude(filtered.values.from(n), std::min(kThresholdBlock, end - n));
  }
}

// The median of the maxima of the blocks from `block` on. Where pulses fill most blocks the median
// is theirs, so it is held to a multiple of what the quietest blocks show.
PredictorTrigger::TypicalPeak PredictorTrigger::typical_peak(const Filtered& filtered,
                                                             size_t block) const {
  const size_t end = std::min(block + kThresholdBlocks, filtered.maxima.end());
  const size_t count = std::min(end, kThresholdBlocks);
  const size_t ranks[] = {size_t(kQuietShare * double(count)), (count - 1) / 2, count * 3 / 4,
                          count - 1};
  float values[4];
  kernels_->order_statistics(filtered.maxima.from(end - count), count, ranks, 4, values);
  const auto [quiet, median, upper, largest] = values;
  // A background of exact zeros would otherwise give a threshold of zero.
  const float rounding = std::max(1e-6f * largest, std::numeric_limits<float>::min());
  return {std::max(std::min(median, kMostOverQuiet * quiet), rounding),
          upper / std::max(median, rounding), median / std::max(quiet, rounding)};
}

// In typical peaks. It rises where the background has bursts. Dense discharges lift the loud blocks
// as bursts do, but over time only bursts make the quieter half of the blocks uneven too.
float PredictorTrigger::residue_threshold(const TypicalPeak& peak) {
  quiet_unevenness_ += kUnevennessRate * (std::min(peak.over_quiet, 1.5f) - quiet_unevenness_);
  const auto share = [](float value, const float (&range)[2]) {
    return std::clamp((value - range[0]) / (range[1] - range[0]), 0.0f, 1.0f);
  };
  const float bursts =
      std::min(share(peak.under_loud, kLoudUnevenness), share(quiet_unevenness_, kQuietUnevenness));
  return kResidueThreshold + bursts * (kBurstyThreshold - kResidueThreshold);
}

// Where the run of large residues that leads up to n begins.
size_t PredictorTrigger::onset_before(size_t n, float typical) const {
  size_t onset = n;
  for (size_t m = n; m > before(n, reach_ / 3) && m + reach_ / kOnsetGapsInReach > onset;) {
    if (std::abs(residue_.values[--m]) >= kOnsetLevel * typical) onset = m;
  }
  return onset;
}

Crest PredictorTrigger::crest_near(size_t n, size_t end, const Trace& deviation) const {
  const float typical = typical_residue_[n / kThresholdGroup];
  const size_t start = before(onset_before(n, typical), kOnsetMargin);
  const size_t count = end - start;
  const Epoch& epoch = std::prev(epochs_.upper_bound(n))->second;
  std::vector<float> pulse(count);
  if (start >= kPredictorOrder) {
    pulse = epoch.predictor.continued(deviation.from(start - kPredictorOrder), count);
  }
  for (size_t i = 0; i < count; ++i) pulse[i] = deviation[start + i] - pulse[i];

  // The continued background grows less sure with each step, so a sample counts only for what
  // lies beyond this many typical errors.
  const auto beyond = [&](size_t i, float errors) {
    return std::abs(pulse[i]) - errors * typical * epoch.error_growth[i];
  };
  const auto merit = [&](size_t i) {  // Where none lies beyond, the surest is the crest.
    const float sure = beyond(i, kCrestErrors);
    return sure > 0 ? sure : sure / (typical * epoch.error_growth[i]);
  };
  size_t top = n - start, lobe = 0;
  for (size_t i = before(before(n, reach_ / 3), start); i < count; ++i) {
    if (merit(i) > merit(top)) top = i;
  }
  while (lobe < top && beyond(lobe, kLobeErrors) < kFirstLobe * std::abs(pulse[top])) ++lobe;
  return {start + top, pulse[top], pulse[lobe] < 0};
}

void PredictorTrigger::forget_before(size_t n) {
  for (Filtered* filtered : {&residue_, &spike_}) {
    filtered->values.forget_before(n);
    filtered->maxima.forget_before(before(n / kThresholdBlock, kThresholdBlocks));
  }
  typical_residue_.forget_before(n / kThresholdGroup);
  while (epochs_.size() > 1 && std::next(epochs_.begin())->first <= n)
    epochs_.erase(epochs_.begin());
}

}  // namespace pdfast
