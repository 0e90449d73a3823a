#include "search/search.hpp"

#include <limits>
#include <stdexcept>

#include "search/drift.hpp"
#include "search/echoes.hpp"

namespace pdfast {
namespace {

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

// Several partial sums, so that the additions vectorise without being reordered.
float dot(const float* a, const float* b, size_t count) {
  constexpr size_t chains = 8;
  float sums[chains]{};
  size_t n = 0;
  for (; n + chains <= count; n += chains) {
    for (size_t i = 0; i < chains; ++i) sums[i] += a[n + i] * b[n + i];
  }
  for (; n < count; ++n) sums[0] += a[n] * b[n];
  return ((sums[0] + sums[4]) + (sums[1] + sums[5])) + ((sums[2] + sums[6]) + (sums[3] + sums[7]));
}

// Without lines, band 0 works to the very edge, so an edge counts as watched.
void add_watch(Findings& findings, const Bands& bands, const std::vector<Cell>& cells,
               const std::vector<Event>& events, Run core, size_t tick, bool has_lines,
               bool has_noise) {
  std::vector<float> is_background(cells.size());
  for (size_t i = 0; i < cells.size(); ++i) is_background[i] = cells[i] == Cell::watched;
  for (const Event& event : events) {
    std::fill_n(&is_background[event.cells.begin], event.cells.size(), 0.0f);
  }
  const Cell worst_watched = has_lines ? Cell::watched : Cell::edge;
  constexpr float unknown = std::numeric_limits<float>::quiet_NaN();
  for (size_t begin = core.begin; begin < core.end; begin += tick) {
    const size_t end = std::min(begin + tick, core.end), last = whole_parts(end, kCell) - 1;
    const Run run{begin / kCell, last + 1};
    const size_t watched = size_t(std::count_if(&cells[run.begin], cells.data() + run.end,
                                                [=](Cell cell) { return cell <= worst_watched; }));
    const float* weights = &is_background[run.begin];
    const float count = dot(weights, weights, run.size());
    // The notch leaves some of the lines in the other bands, and radio may swell with the mains.
    const auto level = [&](size_t band) {
      const bool is_known = count > 0 && (band == kRoundBand || !has_lines);
      return is_known ? dot(weights, bands.peaks(band) + run.begin, run.size()) / count : unknown;
    };
    findings.ticks.push_back({float(std::min(watched * kCell, end - begin)), level(kPlainBand),
                              level(kSharpBand), level(kRoundBand), has_noise});
  }

  for (size_t i = core.begin / kCell; i * kCell < core.end; i += kBlock / kCell) {
    if (cells[i] > worst_watched) continue;
    const float slow = kSureOverThreshold * bands.threshold(kPlainBand, i);
    const float fast = std::min(slow, kSureOverThreshold * bands.threshold(kSharpBand, i));
    findings.slow_sensitivity = std::max(findings.slow_sensitivity, slow);
    findings.fast_sensitivity = std::max(findings.fast_sensitivity, fast);
  }
}

}  // namespace

Findings Search::advance(const Samples& held, size_t origin, size_t end,
                         const Execution& execution) {
  std::vector<Run> spans;
  for (size_t begin = searched_to_; begin < end; begin = spans.back().end) {
    spans.push_back({begin, end - begin < kSpan + kShortestSpan ? end : begin + kSpan});
  }
  std::vector<SpanFindings> found(spans.size());
  const double operations = kSearchOperations * double(end - searched_to_);
  in_parallel(execution, spans.size(), operations, [&](Tasks& tasks) {
    const BorrowedWorkspace workspace(*kernels_);
    for (size_t i; next_task(tasks, i);) found[i] = search_span(*workspace, held, origin, spans[i]);
  });

  Findings findings;
  findings.ticks.reserve(whole_parts(end - searched_to_, tick_));
  for (size_t i = 0; i < spans.size(); ++i) {
    if (had_noise_ && !found[i].has_noise) {  // It did not know of the noise in a span before it.
      found[i] = search_span(*BorrowedWorkspace(*kernels_), held, origin, spans[i]);
    }
    join(found[i], findings);
  }
  searched_to_ = end;
  return findings;
}

void Search::join(const SpanFindings& span, Findings& findings) {
  had_noise_ = span.has_noise;
  for (size_t i = 0; i < span.pulses.size(); ++i) {
    if (size_t(span.pulses[i].index) < busy_to_) continue;  // The span before has had it.
    findings.pulses.push_back(span.pulses[i]), busy_to_ = span.ends[i];
  }
  findings.ticks.insert(findings.ticks.end(), span.ticks.begin(), span.ticks.end());
  findings.slow_sensitivity = std::max(findings.slow_sensitivity, span.slow_sensitivity);
  findings.fast_sensitivity = std::max(findings.fast_sensitivity, span.fast_sensitivity);
}

Search::SpanFindings Search::search_span(Workspace& workspace, const Samples& held, size_t origin,
                                         Run own) const {
  const size_t first = before(own.begin, kSpanMargin);
  const Run core{own.begin - first, own.end - first};
  Samples span = held;
  span.data += std::ptrdiff_t(first - origin) * held.sample_stride;
  span.length = std::min(own.end + kSpanMargin, origin + held.length) - first;

  Toolkit& tools = workspace.tools;
  Floats& memory = workspace.memory;
  const size_t length = span.length, room = whole_parts(length, kGroup) * kGroup;
  const size_t trace = kLongestSegment + room + kSpanPadding, blocks = room / kBlock + kTraceSlack;
  const size_t size = 2 * trace + 2 * blocks + kBands * room / kCell + 2 * kTraceSlack;
  if (size > memory.size()) memory = Floats(size + size / 16);  // The next span has two margins.
  float *x = memory.data() + kLongestSegment, *cleaned = x + trace;
  float *means = memory.data() + 2 * trace, *bends = means + blocks, *peaks = bends + blocks;
  const auto pad = [&](float* values) {
    std::fill(values - kLongestSegment, values, 0.0f);
    std::fill(values + length, values + length + kLongestSegment, 0.0f);
  };

  const HeldChannel recorded{span, 0, 0};
  tools.trace.subtract_line(span, 0, 0, length, recorded[0], 0, x);
  x[-1] = 0;
  std::fill(x + length, x + room + kTraceSlack, x[length - 1]);
  tools.search.block_measures(x, room / kBlock, means, bends);
  const float offset = span.type == SampleType::f32 ? float(std::abs(recorded[0])) : 0;
  const float largest = offset + tools.trace.largest_magnitude(means, room / kBlock) +
                        tools.trace.largest_magnitude(bends, room / kBlock);
  if (!(largest < 1e30f)) throw std::invalid_argument("the samples are too large to search");
  const float rounding = std::max(kRounding * largest, std::numeric_limits<float>::min());
  Converter converter =
      examine_converter(x, length, bends, rounding, span.type < SampleType::f32, had_noise_);
  SpanFindings findings;
  findings.has_noise = converter.has_noise;

  const DriftErrors errors = remove_drift(tools, x, length, means, converter.lost, drift_spacing_);
  // With no noise to hide them, the drift's own errors would pass for pulses.
  if (!converter.has_noise)
    converter.step = std::max(converter.step, errors.at_ends / kLeastPulseSteps);
  pad(x);
  const Background background =
      converter.has_noise ? fit_background(tools, x, length, bends, converter.lost, cleaned)
                          : Background{};
  const bool has_lines = !background.notch.empty();
  if (has_lines) pad(cleaned);
  if (!has_lines) cleaned = x;

  const std::vector<Cell> cells = cells_of(length, converter.lost, background.reach() + kBandReach);
  const Bands bands(tools, cleaned, background, cells, converter, peaks);
  const std::vector<Event> events = events_of(bands);

  for (const Event& event :
       without_tails(without_echoes(tools, events, bands, background, cleaned))) {
    const Run samples{event.cells.begin * kCell, event.cells.end * kCell};
    if (samples.begin >= core.end || samples.end <= core.begin) continue;
    auto pulse = pulse_of(event, bands, background, {recorded, x, cleaned}, step_hold_);
    if (!pulse) continue;
    const size_t crest = size_t(pulse->index);
    const size_t from_end = std::min(crest, length - crest),
                 near = background.reach() + 3 * drift_spacing_;
    const float share = from_end < kBandReach ? 1 : from_end < near ? kDriftErrorNearEnd : 0;
    const bool is_beside_lost =
        std::any_of(converter.lost.begin(), converter.lost.end(), [&](Run run) {
          return crest + near > run.begin * kBlock && crest < run.end * kBlock + near;
        });
    const float doubt = std::max(share * errors.at_ends, is_beside_lost ? errors.beside_lost : 0);
    if (std::abs(cleaned[crest]) < doubt) continue;
    pulse->index += std::int64_t(first);
    findings.pulses.push_back(*pulse);
    findings.ends.push_back(first + std::max(samples.end, crest + 1));
  }
  add_watch(findings, bands, cells, events, core, tick_, has_lines, converter.has_noise);
  for (float* sensitivity : {&findings.slow_sensitivity, &findings.fast_sensitivity}) {
    *sensitivity = std::max(*sensitivity, kSureOverThreshold * errors.beside_lost);
  }
  return findings;
}

}  // namespace pdfast
