#include "acquire/meter.hpp"

#include <cstring>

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
  float owned_peak = 0;
  const char* const flags = cells.is_owned.data();
  const auto first_that_is = [&](bool is_owned, size_t from) {
    const void* found = std::memchr(flags + from, is_owned, step.end - from);
    return found ? size_t(static_cast<const char*>(found) - flags) : step.end;
  };
  for (size_t i = step.begin; i < step.end;) {
    const size_t first = first_that_is(true, i), last = first_that_is(false, first);
    const float* const peaks = cells.peaks.data();
    count = size_t(std::copy(peaks + i, peaks + first, between + count) - between), i = last;
    if (first == last) break;
    const float peak = *std::max_element(peaks + first, peaks + last);
    reading.stretches.push_back({frame, cells.start(first), cells.start(last), peak});
    owned_peak = std::max(owned_peak, peak);
  }
  const float background = kernels.trace.largest_magnitude(between, count);
  MeterStep own{frame, cells.start(step.begin), std::max(owned_peak, background), background, 0};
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
  const size_t length = halved_length(end - origin, plan.filter.halvings) + plan.filter.run_out();

  Cells cells{origin, plan.cell_samples(), end, std::vector<float>(count),
              std::vector<char>(count)};
  const size_t before_last = (count - 1) * plan.cell;  // The last cell has the run-out too.
  kernels.meter.cell_peaks(filtered.data(), plan.cell, count - 1, cells.peaks.data());
  cells.peaks.back() =
      kernels.trace.largest_magnitude(filtered.data() + before_last, length - before_last);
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
