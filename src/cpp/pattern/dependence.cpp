#include "pattern/dependence.hpp"

#include <algorithm>
#include <numeric>

namespace pdfast {
namespace {

// A source may be active in only a part of the capture. A part takes this many cycles, and each
// length of part is this many times shorter than the last.
constexpr size_t kFewestCyclesInPart = 12, kPartRatio = 4, kMostParts = 4096;

// Sums from the first group up to some other.
struct Running {
  // Of each group's sum over the root of its count, so that one burst does not outweigh the rest.
  double re[kHarmonics], im[kHarmonics], power[kHarmonics];
  // Of the pulses themselves.
  double plain_re[kHarmonics], plain_im[kHarmonics], square_weight;
};

// The sums of weight (exp(i k phase) - expected) before each of the `marks`, which count groups.
class GroupSums {
 public:
  GroupSums(const PhasedPulses& pulses, const double* weights, const std::vector<size_t>& starts,
            std::vector<size_t> marks)
      : marks_(std::move(marks)) {
    const size_t end = pulses.times.count;
    std::sort(marks_.begin(), marks_.end());
    marks_.erase(std::unique(marks_.begin(), marks_.end()), marks_.end());
    Harmonics expected;
    for (size_t k = 0; k < kHarmonics; ++k) {
      expected.re[k] = float(pulses.expected[k].real()),
      expected.im[k] = float(pulses.expected[k].imag());
    }
    Running sums{};
    for (size_t group = 0; at_marks_.size() < marks_.size(); ++group) {
      if (marks_[at_marks_.size()] == group) at_marks_.push_back(sums);
      if (group == starts.size()) break;
      const size_t begin = starts[group],
                   next = group + 1 < starts.size() ? starts[group + 1] : end;
      Harmonics own{};
      for (size_t n = begin; n < next; ++n) {
        const Harmonics& turn = harmonics_at(pulses.phase_deg[n] * (1 / 360.0));
        const float weight = float(weights[n]);
        for (size_t k = 0; k < kHarmonics; ++k) own.re[k] += weight * (turn.re[k] - expected.re[k]);
        for (size_t k = 0; k < kHarmonics; ++k) own.im[k] += weight * (turn.im[k] - expected.im[k]);
        sums.square_weight += weights[n] * weights[n];
      }
      const double scale = next - begin > 1 ? 1 / std::sqrt(double(next - begin)) : 1;
      for (size_t k = 0; k < kHarmonics; ++k) {
        const double re = own.re[k] * scale, im = own.im[k] * scale;
        sums.re[k] += re, sums.im[k] += im, sums.power[k] += re * re + im * im;
        sums.plain_re[k] += own.re[k], sums.plain_im[k] += own.im[k];
      }
    }
    // Sums of several pulses are near Gaussian.
    is_gaussian_ = starts.size() >= kManyCycles && 2 * starts.size() <= end;
  }

  // |sum|^2 over the sum of each group's |sum|^2: about 1 by chance, and n if n groups agree.
  double agreement(size_t k, size_t first, size_t last) const {
    const Running &a = at(first), &b = at(last);
    const double re = b.re[k] - a.re[k], im = b.im[k] - a.im[k];
    return (re * re + im * im) / std::max(b.power[k] - a.power[k], 1e-12);
  }

  // For Gaussian sums the chance is (1 - a / n)^(n - 1), and otherwise it is under exp(-a).
  double minus_log_p(size_t k, size_t first, size_t last) const {
    const double a = agreement(k, first, last), n = double(std::max<size_t>(last - first, 1));
    return is_gaussian_ ? -(n - 1) * std::log(std::max(1 - a / n, 1e-12)) : a;
  }

  double strength(size_t k, size_t first, size_t last, size_t pulses) const {
    const Running &a = at(first), &b = at(last);
    const double most = std::sqrt(double(pulses) * (b.square_weight - a.square_weight));
    return std::hypot(b.plain_re[k] - a.plain_re[k], b.plain_im[k] - a.plain_im[k]) /
           std::max(most, 1e-12);
  }

 private:
  const Running& at(size_t mark) const {
    return at_marks_[size_t(std::lower_bound(marks_.begin(), marks_.end(), mark) - marks_.begin())];
  }

  std::vector<size_t> marks_;
  std::vector<Running> at_marks_;
  bool is_gaussian_;
};

// Trials from `first` up to `last`.
struct Part {
  size_t first, last;
};

// The whole capture, and then parts that overlap by half.
std::vector<Part> parts_of(size_t trials, size_t cycles) {
  std::vector<Part> parts{{0, trials}};
  for (size_t n = kPartRatio; n <= kMostParts && cycles >= n * kFewestCyclesInPart;
       n *= kPartRatio) {
    const size_t length = trials / n, steps = 2 * (trials / length) - 2;
    for (size_t step = 0; step <= steps; ++step) {
      const size_t first = step * (trials - length) / steps;
      parts.push_back({first, first + length});
    }
  }
  return parts;
}

// They have a mean square of 1, and but for the count's a mean of 0. Empty if they do not vary.
std::vector<double> weights_of(const PhasedPulses& pulses, Quantity quantity) {
  std::vector<double> weights(pulses.times.count, 1);
  if (quantity == kCount) return weights;
  const double count = double(weights.size()), *height = pulses.height;
  for (size_t n = 0; n < weights.size(); ++n) {
    weights[n] = quantity == kSize ? pulses.size_rank[n] : (height[n] > 0) - (height[n] < 0);
  }
  const double mean = std::reduce(weights.begin(), weights.end()) / count;
  double squares = 0;
  for (double& weight : weights) weight -= mean, squares += weight * weight;
  if (squares == 0) return {};
  const double gain = std::sqrt(count / squares);
  for (double& weight : weights) weight *= gain;
  return weights;
}

// About how many cycles among pulses [begin, end) show the harmonic alike.
double agreeing_cycles(PhasedPulses pulses, const double* weights, size_t k, size_t begin,
                       size_t end) {
  if (!pulses.times.are_known()) return INFINITY;
  pulses.times.seconds += begin, pulses.phase_deg += begin, pulses.times.count = end - begin;
  // A burst across the start of a cycle must not count twice.
  const auto agreeing = [&](double shift) {
    const std::vector<size_t> starts = pulses.times.cycle_starts(shift);
    return GroupSums(pulses, weights + begin, starts, {0, starts.size()})
        .agreement(k, 0, starts.size());
  };
  return std::min(agreeing(0), agreeing(0.5));
}

}  // namespace

std::optional<Dependence> dependence_of(const PhasedPulses& pulses, double false_alarm,
                                        double least_strength) {
  const size_t count = pulses.times.count;
  if (count < 2) return {};
  const std::vector<size_t> events = pulses.times.event_starts(),
                            cycles = pulses.times.cycle_starts();
  const bool are_cycles = cycles.size() >= kManyCycles;
  const std::vector<size_t>& trials = are_cycles ? cycles : events;
  // With no times, a cycle ends wherever the phase falls.
  size_t falls = 0;
  for (size_t n = 1; n < count; ++n) falls += pulses.phase_deg[n] < pulses.phase_deg[n - 1];
  const std::vector<Part> parts =
      parts_of(trials.size(), pulses.times.are_known() ? cycles.size() : falls);

  const auto pulse_of = [&](size_t trial) { return trial < trials.size() ? trials[trial] : count; };
  const auto event_of = [&](size_t trial) {
    return size_t(std::lower_bound(events.begin(), events.end(), pulse_of(trial)) - events.begin());
  };
  std::vector<size_t> marks, event_marks;
  for (const auto [first, last] : parts) {
    marks.insert(marks.end(), {first, last});
    event_marks.insert(event_marks.end(), {event_of(first), event_of(last)});
  }
  // Half of the chance goes to the harmonics of lobes in the whole capture, and half to the rest.
  const size_t lobes = std::size(kLobeHarmonics), others = parts.size() * kHarmonics - lobes;
  const auto needed_among = [&](size_t tests) {
    return std::log(2 * kQuantities * double(tests) / false_alarm);
  };
  const double needed[] = {needed_among(others), needed_among(lobes)};

  std::optional<Dependence> best;
  Part best_part{};
  double most = 0;
  for (const Quantity quantity : {kCount, kPolarity, kSize}) {
    const std::vector<double> weights = weights_of(pulses, quantity);
    if (weights.empty()) continue;
    const GroupSums of_trials(pulses, weights.data(), trials, marks);
    std::optional<GroupSums> of_events;
    for (const Part& part : parts) {
      const auto [first, last] = part;
      const bool is_whole = &part == parts.data();
      for (size_t k = 0; k < kHarmonics; ++k) {
        const bool is_main = is_whole && std::count(kLobeHarmonics, kLobeHarmonics + lobes, k + 1);
        double margin = of_trials.minus_log_p(k, first, last) - needed[is_main];
        if (!(margin > 0)) continue;
        const double strength =
            of_trials.strength(k, first, last, pulse_of(last) - pulse_of(first));
        // The simplest description goes first: the whole capture, and then a low harmonic.
        const double merit = strength + (is_main ? (k < 2 ? 1 : 0.5) : 0);
        if (strength < least_strength || merit <= most) continue;
        // A few cycles can agree closely by chance, but their single events cannot.
        if (are_cycles) {
          if (!of_events) of_events.emplace(pulses, weights.data(), events, event_marks);
          margin = std::min(
              margin, of_events->minus_log_p(k, event_of(first), event_of(last)) - needed[is_main]);
        }
        if (margin > 0)
          best = {quantity, k + 1, strength, margin, is_whole, 0}, best_part = part, most = merit;
      }
    }
  }
  if (best) {
    best->agreeing_cycles =
        agreeing_cycles(pulses, weights_of(pulses, best->quantity).data(), best->harmonic - 1,
                        pulse_of(best_part.first), pulse_of(best_part.last));
  }
  return best;
}

}  // namespace pdfast
