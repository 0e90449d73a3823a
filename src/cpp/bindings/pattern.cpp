#include "bindings/arrays.hpp"
#include "pattern/dependence.hpp"
#include "pattern/swell.hpp"

namespace pdfast {
namespace {

using Singles = py::array_t<float, py::array::c_style | py::array::forcecast>;
using Complexes = py::array_t<std::complex<double>, py::array::c_style | py::array::forcecast>;

bool are_finite(const Doubles& values) {
  return std::all_of(values.data(), values.data() + values.size(),
                     [](double v) { return std::abs(v) < 1e12; });
}

double swell(const Singles& levels, const Doubles& turns, double length) {
  require(levels.size() == turns.size() && are_finite(turns), "each level needs a time");
  return without_gil(swell_of, levels.data(), turns.data(), size_t(turns.size()), length);
}

std::vector<size_t> starts_among(const Integers& starts, size_t count) {
  const std::vector<size_t> all(starts.data(), starts.data() + starts.size());
  require(std::is_sorted(all.begin(), all.end()) && (all.empty() || all.back() < count),
          "a group starts outside the pulses");
  return all;
}

PhasedPulses phased(const Doubles& phase_deg, const Doubles& weights, const Complexes& expected) {
  require(
      weights.size() == phase_deg.size() && expected.size() == kHarmonics && are_finite(phase_deg),
      "each pulse needs a phase and a weight");
  return {phase_deg.data(), size_t(phase_deg.size()), expected.data(), {}, {}, false};
}

// `bounds` is (parts, 2), and `needed` is (parts, harmonics). Gives the margins and the strengths.
py::tuple phase_tests(const Doubles& phase_deg, const Doubles& weights, const Complexes& expected,
                      const Integers& events, const Integers& trials, bool are_cycles,
                      const Integers& bounds, const Doubles& needed) {
  PhasedPulses pulses = phased(phase_deg, weights, expected);
  pulses.events = starts_among(events, pulses.count),
  pulses.trials = starts_among(trials, pulses.count);
  pulses.are_cycles = are_cycles;
  std::vector<TestedPart> parts;
  require(size_t(needed.size()) == size_t(bounds.size()) / 2 * kHarmonics,
          "each test needs a level");
  for (size_t i = 0; i < size_t(bounds.size()) / 2; ++i) {
    parts.push_back({size_t(bounds.data()[2 * i]), size_t(bounds.data()[2 * i + 1]),
                     needed.data() + i * kHarmonics});
    require(parts[i].first <= parts[i].last && parts[i].last <= pulses.trials.size(),
            "a part lies outside the trials");
  }
  const std::vector<PhaseTest> tests = without_gil(test_phases, pulses, weights.data(), parts);
  return py::make_tuple(column(tests, &PhaseTest::log_p_margin).reshape({parts.size(), kHarmonics}),
                        column(tests, &PhaseTest::strength).reshape({parts.size(), kHarmonics}));
}

double agreeing(const Doubles& phase_deg, const Doubles& weights, const Complexes& expected,
                size_t harmonic, const Integers& starts) {
  const PhasedPulses pulses = phased(phase_deg, weights, expected);
  require(harmonic >= 1 && harmonic <= kHarmonics, "there is no such harmonic");
  return agreeing_groups(pulses, weights.data(), harmonic, starts_among(starts, pulses.count),
                         pulses.count);
}

// The first of the rising times in each period that has any. A time that is NaN has its own.
Integers period_starts(const Doubles& time_s, double hertz, double shift) {
  std::vector<std::int64_t> starts;
  double last = NAN;
  for (py::ssize_t n = 0; n < time_s.size(); ++n) {
    const double periods = hertz * time_s.data()[n] + shift;
    if (!(periods >= last && periods < last + 1)) starts.push_back(n), last = std::floor(periods);
  }
  return Integers(py::ssize_t(starts.size()), starts.data());
}

}  // namespace

void bind_pattern(py::module_& module) {
  module.def("swell", swell);
  module.def("phase_tests", phase_tests);
  module.def("period_starts", period_starts);
  module.def("agreeing_groups", agreeing);
  module.attr("HARMONICS") = kHarmonics;
  module.attr("MANY_CYCLES") = kManyCycles;
  const auto& lobes = kLobeHarmonics;
  module.attr("LOBE_HARMONICS") = py::make_tuple(lobes[0], lobes[1], lobes[2], lobes[3]);
}

}  // namespace pdfast
