#include "acquire/meter.hpp"

#include "search/span.hpp"

namespace pdfast {

MeterReading read_block(const KernelSet& kernels, const MeterPlan& plan, const HeldChannel& held,
                        size_t frame, Run block, const std::vector<Pulse>& pulses) {
  const size_t origin = before(block.begin, plan.run_in());
  const Samples samples = held.part(origin, std::min(block.end + plan.run_in(), held.end()));
  const size_t length = halved_length(samples.length, plan.halvings);
  Floats filtered(length);
  band_pass(kernels, samples, plan.halvings, plan.sections, filtered.data());
  std::vector<float> peaks(whole_parts(length, plan.cell));
  cell_peaks(filtered.data(), length, plan.cell, peaks.data());
  // The filter settles at the ends.
  std::fill_n(peaks.begin(), std::min<size_t>(2, peaks.size()), 0.0f), peaks.back() = 0;

  MeterReading reading;
  std::vector<float> background = peaks;
  for (const Pulse& pulse : pulses) {
    // The trigger may have joined another pulse to it, or passed over one in its wake.
    const size_t crest = pulse.crest, wide = std::max(2 * pulse.length, kNarrowestWindow);
    const size_t reach = std::min(2 * wide / plan.cell_samples(), kMostOwnedCells);
    const size_t at = (crest - origin) >> plan.halvings, cell = at / plan.cell;
    std::fill(background.data() + before(cell, 1 + reach),
              background.data() + std::min(cell + 4 + reach, peaks.size()), 0.0f);
    for (size_t n = 0; crest >= block.begin && crest < block.end && n < plan.length; ++n) {
      reading.responses.push_back(
          filtered.data()[std::min(before(at + n, plan.before), length - 1)]);
    }
  }
  const size_t last = std::min(whole_parts(block.end - origin, plan.cell_samples()), peaks.size());
  for (size_t i = (block.begin - origin) / plan.cell_samples(); i < last; i += kMeterStepCells) {
    const auto largest = [&](const std::vector<float>& cells) {
      return *std::max_element(&cells[i], cells.data() + std::min(i + kMeterStepCells, last));
    };
    reading.steps.push_back(
        {frame, origin + i * plan.cell_samples(), largest(peaks), largest(background)});
  }
  return reading;
}

}  // namespace pdfast
