#include "search/search.hpp"

#include <limits>

#include "runtime/errors.hpp"
#include "search/drift.hpp"
#include "search/echoes.hpp"

namespace pdfast {
namespace {

// The arrays of one span, in the workspace's memory.
struct SpanMemory {
  SpanMemory(Floats& memory, size_t length) : room(whole_parts(length, kGroup) * kGroup) {
    const size_t trace = kLongestSegment + room + kSpanPadding,
                 blocks = room / kBlock + kTraceSlack;
    const size_t cells = room / kCell + kTraceSlack,
                 size = 2 * trace + 2 * blocks + (kBands + 1) * cells;
    if (size > memory.size()) memory = Floats(size + size / 16);  // The next span has two margins.
    x = memory.data() + kLongestSegment, cleaned = x + trace;
    means = memory.data() + 2 * trace, bends = means + blocks;
    is_background = bends + blocks, peaks = is_background + cells;
  }

  size_t room;
  float *x, *cleaned, *means, *bends, *is_background, *peaks;
};

// Into float32 without the first sample's offset. Each tile is measured while it is in the cache.
void load(const Toolkit& tools, const HeldChannel& recorded, const SpanMemory& to) {
  const size_t length = recorded.end();
  to.x[-1] = 0;
  size_t measured = 0;
  for (size_t n = 0; n < length; n += kGroup) {
    const size_t end = std::min(n + kGroup, length);
    tools.trace.subtract_line(recorded.samples, 0, n, end - n, recorded[0], 0, to.x + n);
    if (end == length) std::fill(to.x + length, to.x + to.room + kTraceSlack, to.x[length - 1]);
    const size_t blocks = (end == length ? to.room : n) / kBlock;
    tools.search.block_measures(to.x + measured * kBlock, blocks - measured, to.means + measured,
                                to.bends + measured);
    measured = blocks;
  }
}

// Differences under this size are float32's rounding.
float rounding_of(const Toolkit& tools, const HeldChannel& recorded, const SpanMemory& span) {
  const size_t blocks = span.room / kBlock;
  const float offset = recorded.samples.type == SampleType::f32 ? float(std::abs(recorded[0])) : 0;
  const float largest = offset + tools.trace.largest_magnitude(span.means, blocks) +
                        tools.trace.largest_magnitude(span.bends, blocks);
  const float nan_unless_finite = tools.trace.dot(span.means, span.means, blocks, 0);
  if (!(largest + nan_unless_finite < 8 * kLargestSample)) throw BadSample();
  return std::max(kRounding * largest, std::numeric_limits<float>::min());
}

// Within `reach` samples of either end, and of what was lost, cells are edges.
std::vector<Cell> cells_of(size_t length, const std::vector<Run>& lost, size_t reach) {
  std::vector<Cell> cells(whole_parts(length, kCell), Cell::watched);
  const auto mark = [&](size_t begin, size_t end, Cell kind) {
    for (size_t i = begin / kCell; i < std::min(whole_parts(end, kCell), cells.size()); ++i) {
      cells[i] = std::max(cells[i], kind);
    }
  };
  mark(0, reach, Cell::edge);
  mark(before(length, reach), length, Cell::edge);
  for (const Run& run : lost) {
    mark(before(run.begin * kBlock, reach), run.end * kBlock + reach, Cell::edge);
    mark(run.begin * kBlock, run.end * kBlock, Cell::lost);
  }
  return cells;
}

// Without lines, band 0 works to the very edge, so an edge counts as watched.
void add_ticks(SpanFindings& findings, const Toolkit& tools, const Bands& bands,
               const std::vector<Cell>& cells, const std::vector<Event>& events, Run core,
               size_t tick, bool has_lines, float* is_background) {
  const Cell *kinds = cells.data(), worst_watched = has_lines ? Cell::watched : Cell::edge;
  for (size_t i = 0, count = cells.size(); i < count; ++i) {
    is_background[i] = float(int(kinds[i] == Cell::watched));
  }
  for (const Event& event : events) {
    std::fill_n(is_background + event.cells.begin, event.cells.size(), 0.0f);
  }
  constexpr float unknown = std::numeric_limits<float>::quiet_NaN();
  findings.ticks.reserve(whole_parts(core.size(), tick));
  for (size_t begin = core.begin; begin < core.end; begin += tick) {
    const size_t end = std::min(begin + tick, core.end);
    const Run run{begin / kCell, whole_parts(end, kCell)};
    size_t watched = 0;
    float slow = 0;
    for (size_t first = run.begin, last; first < run.end; first = last) {  // a threshold at a time
      last = std::min((first / kGroupCells + 1) * kGroupCells, run.end);
      std::uint8_t count = 0;
      for (size_t i = first; i < last; ++i) count += kinds[i] <= worst_watched;
      if (count == 0) continue;
      const float plain = kSureOverThreshold * bands.threshold(kPlainBand, first);
      const float sharp = kSureOverThreshold * bands.threshold(kSharpBand, first);
      watched += count, slow = std::max(slow, plain);
      findings.fast_sensitivity = std::max(findings.fast_sensitivity, std::min(plain, sharp));
    }
    const float* weights = is_background + run.begin;
    const float count = tools.trace.dot(weights, weights, run.size(), 1);
    // The notch leaves some of the lines in the other bands, and radio may swell with the mains.
    const auto level = [&](size_t band) {
      if (count == 0 || (band != kRoundBand && has_lines)) return unknown;
      return tools.trace.dot(weights, bands.peaks(band) + run.begin, run.size(), 1) / count;
    };
    findings.ticks.push_back({float(std::min(watched * kCell, end - begin)), level(kPlainBand),
                              level(kSharpBand), level(kRoundBand), slow});
    findings.slow_sensitivity = std::max(findings.slow_sensitivity, slow);
  }
}

// The height that the drift's errors could have at this sample.
float drift_error_at(size_t n, size_t length, size_t near, const std::vector<Run>& lost,
                     const DriftErrors& errors) {
  const size_t from_end = std::min(n, length - n);
  const float share = from_end < kBandReach ? 1 : from_end < near ? kDriftErrorNearEnd : 0;
  const bool is_beside_lost = std::any_of(lost.begin(), lost.end(), [&](Run run) {
    return n + near > run.begin * kBlock && n < run.end * kBlock + near;
  });
  return std::max(share * errors.at_ends, is_beside_lost ? errors.beside_lost : 0);
}

}  // namespace

size_t power_of_two(double value, size_t least, size_t most) {
  return size_t{1} << std::lround(std::log2(std::clamp(value, double(least), double(most))));
}

SearchScales::SearchScales(double fs)
    : tick(power_of_two(fs / kTicksASecond, kCell, kLongestTick)),
      drift_spacing(power_of_two(fs / kKnotsASecond, kKnotValues * kBlock, kWidestKnotSpacing)),
      step_hold(size_t(std::clamp(fs * kStepHoldSeconds, double(kCell), double(kSpanMargin)))) {}

SpanFindings search_span(Workspace& workspace, const SearchScales& scales, const HeldChannel& held,
                         Run span, bool had_noise) {
  const size_t first = before(span.begin, kSpanMargin);
  const Run core{span.begin - first, span.end - first};
  const HeldChannel recorded{held.part(first, std::min(span.end + kSpanMargin, held.end())), 0};
  const size_t length = recorded.end();
  Toolkit& tools = workspace.tools;
  const SpanMemory memory(workspace.memory, length);
  float* x = memory.x;
  const auto pad = [&](float* values) {
    std::fill(values - kLongestSegment, values, 0.0f);
    std::fill(values + length, values + length + kLongestSegment, 0.0f);
  };

  load(tools, recorded, memory);
  const bool is_integer = recorded.samples.type < SampleType::f32;
  Converter converter = examine_converter(
      x, length, memory.bends, rounding_of(tools, recorded, memory), is_integer, had_noise);
  const DriftErrors errors =
      remove_drift(tools, x, length, memory.means, converter.lost, scales.drift_spacing);
  // With no noise to hide them, the drift's own errors would pass for pulses.
  if (!converter.has_noise) {
    converter.step = std::max(converter.step, errors.at_ends / kLeastPulseSteps);
  }
  pad(x);
  const Background background = converter.has_noise ? fit_background(tools, x, length, memory.bends,
                                                                     converter.lost, memory.cleaned)
                                                    : Background{};
  const bool has_lines = !background.notch.empty();
  if (has_lines) pad(memory.cleaned);
  const float* cleaned = has_lines ? memory.cleaned : x;

  const std::vector<Cell> cells = cells_of(length, converter.lost, background.reach() + kBandReach);
  const Bands bands(tools, cleaned, background, cells, converter, memory.peaks);
  const std::vector<Event> events = events_of(bands);
  const std::vector<Event> own =
      without_tails(without_echoes(tools, events, bands, background, cleaned));

  SpanFindings findings;
  findings.has_noise = converter.has_noise, findings.has_lost = !converter.lost.empty();
  const size_t near = background.reach() + 3 * scales.drift_spacing;
  for (const Event& event : with_trains_parted(tools, own, bands, cleaned)) {
    if (event.samples().begin >= core.end || event.samples().end <= core.begin) continue;
    auto pulse = pulse_of(event, bands, background, {recorded, x, cleaned}, scales.step_hold);
    if (!pulse || std::abs(cleaned[pulse->crest]) <
                      drift_error_at(pulse->crest, length, near, converter.lost, errors)) {
      continue;
    }
    // Noise of a quarter of a step flickers in runs, which the slower bands would take for pulses.
    if (std::abs(pulse->amplitude - pulse->baseline) < kFlickerSteps * converter.step) continue;
    pulse->crest += first, pulse->busy.begin += first, pulse->busy.end += first;
    findings.pulses.push_back(*pulse);
  }
  add_ticks(findings, tools, bands, cells, events, core, scales.tick, has_lines,
            memory.is_background);
  for (float* sensitivity : {&findings.slow_sensitivity, &findings.fast_sensitivity}) {
    *sensitivity = std::max(*sensitivity, kSureOverThreshold * errors.beside_lost);
  }
  return findings;
}

}  // namespace pdfast
