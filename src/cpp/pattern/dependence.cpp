#include "pattern/dependence.hpp"

#include <algorithm>

namespace pdfast {
namespace {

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
            size_t end, std::vector<size_t> marks)
      : marks_(std::move(marks)) {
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

}  // namespace

std::vector<PhaseTest> test_phases(const PhasedPulses& pulses, const double* weights,
                                   const std::vector<TestedPart>& parts) {
  const auto pulse_of = [&](size_t trial) {
    return trial < pulses.trials.size() ? pulses.trials[trial] : pulses.count;
  };
  const auto event_of = [&](size_t trial) {
    const auto& events = pulses.events;
    return size_t(std::lower_bound(events.begin(), events.end(), pulse_of(trial)) - events.begin());
  };
  std::vector<size_t> marks, event_marks;
  for (const TestedPart& part : parts) {
    marks.insert(marks.end(), {part.first, part.last});
    event_marks.insert(event_marks.end(), {event_of(part.first), event_of(part.last)});
  }
  const GroupSums trials(pulses, weights, pulses.trials, pulses.count, marks);
  std::optional<GroupSums> events;
  std::vector<PhaseTest> tests;
  for (const auto& [first, last, needed] : parts) {
    for (size_t k = 0; k < kHarmonics; ++k) {
      double minus_log_p = trials.minus_log_p(k, first, last);
      // A few cycles can agree closely by chance, but their single events cannot.
      if (pulses.are_cycles && minus_log_p > needed[k]) {
        if (!events) events.emplace(pulses, weights, pulses.events, pulses.count, event_marks);
        minus_log_p =
            std::min(minus_log_p, events->minus_log_p(k, event_of(first), event_of(last)));
      }
      tests.push_back({minus_log_p - needed[k],
                       trials.strength(k, first, last, pulse_of(last) - pulse_of(first))});
    }
  }
  return tests;
}

double agreeing_groups(const PhasedPulses& pulses, const double* weights, size_t harmonic,
                       const std::vector<size_t>& starts, size_t end) {
  return GroupSums(pulses, weights, starts, end, {0, starts.size()})
      .agreement(harmonic - 1, 0, starts.size());
}

}  // namespace pdfast
