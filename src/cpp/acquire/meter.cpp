#include "acquire/meter.hpp"

namespace pdfast {
namespace {

constexpr size_t kLevelCells = 32;  // at most, for a step's median

// The filtered signal from `origin` on, in cells.
struct Cells {
  size_t origin, samples, end;
  std::vector<float> peaks;
  std::vector<char> is_owned;

  size_t start(size_t cell) const { return std::min(origin + cell * samples, end); }
  void own(size_t first, size_t last) {
    std::fill(is_owned.data() + first, is_owned.data() + std::min(last, peaks.size()), true);
  }
};

void add_step(const KernelSet& kernels, const Cells& cells, size_t frame, Run step,
              MeterReading& reading) {
  float between[kMeterStepCells + kTraceSlack]{};
  size_t count = 0;
  for (size_t i = step.begin; i < step.end; ++i) {
    if (!cells.is_owned[i]) {
      between[count++] = cells.peaks[i];
      continue;
    }
    if (i == step.begin || !cells.is_owned[i - 1])
      reading.stretches.push_back({frame, cells.start(i), 0, 0});
    MeterStretch& stretch = reading.stretches.back();
    stretch.end = cells.start(i + 1), stretch.peak = std::max(stretch.peak, cells.peaks[i]);
  }
  MeterStep own{frame, cells.start(step.begin),
                *std::max_element(&cells.peaks[step.begin], cells.peaks.data() + step.end),
                kernels.trace.largest_magnitude(between, count), 0};
  const size_t some = std::min(count, kLevelCells), rank = some / 2;
  for (size_t i = 0; i < some; ++i) between[i] = between[i * count / some];
  if (some) kernels.trace.order_statistics(between, some, &rank, 1, &own.level);
  reading.steps.push_back(own);
}

}  // namespace

MeterReading read_block(const KernelSet& kernels, const MeterPlan& plan, const HeldChannel& held,
                        size_t frame, Run block, const std::vector<Pulse>& pulses) {
  const size_t origin = before(block.begin, plan.run_in());
  const size_t end = std::min(block.end + plan.run_in(), held.end());
  Floats filtered = band_passed(kernels, held.part(origin, end), plan.filter);
  const size_t count = whole_parts(end - origin, plan.cell_samples());
  const size_t length = plan.filter.halved(end - origin) + plan.filter.run_out();

  Cells cells{origin, plan.cell_samples(), end, std::vector<float>(count),
              std::vector<char>(count)};
  for (size_t i = 0; i < count; ++i) {  // The last one has the run-out too.
    const size_t first = i * plan.cell, width = i + 1 < count ? plan.cell : length - first;
    cells.peaks[i] = kernels.trace.largest_magnitude(filtered.data() + first, width);
  }
  // Radio that starts or stops with the frame sets the filter off, and is no background.
  cells.own(0, 2), cells.own(before(count, 2), count);

  MeterReading reading;
  for (const Pulse& pulse : pulses) {
    // The trigger may have joined another pulse to it, or passed over one in its wake.
    const size_t crest = pulse.crest, wide = std::max(2 * pulse.length, kNarrowestWindow);
    const size_t reach = std::min(2 * wide / plan.cell_samples(), kMostOwnedCells);
    const size_t at = (crest - origin) >> plan.filter.halvings, cell = at / plan.cell;
    cells.own(before(cell, 1 + reach), cell + 4 + reach);
    for (size_t n = 0; crest >= block.begin && crest < block.end && n < plan.length; ++n) {
      reading.responses.push_back(
          filtered.data()[std::min(before(at + n, plan.before), length - 1)]);
    }
  }
  const size_t last = whole_parts(block.end - origin, cells.samples);
  for (size_t i = (block.begin - origin) / cells.samples; i < last; i += kMeterStepCells)
    add_step(kernels, cells, frame, {i, std::min(i + kMeterStepCells, last)}, reading);
  return reading;
}

}  // namespace pdfast
