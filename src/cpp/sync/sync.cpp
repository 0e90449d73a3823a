#include "sync/sync.hpp"

#include "runtime/errors.hpp"

namespace pdfast {

Sync::Sync(double fs, VoltageKind kind) : has_phases_(kind == VoltageKind::alternating) {
  size_t before = 1;
  for (const double slowness : kSlownesses) {
    const size_t factor = size_t(std::clamp(fs * slowness / kSyncRate / double(before), 1.0, 1e9));
    stages_.push_back({factor, Tracker(fs, before *= factor, slowness)});
  }
  means_a_level_ =
      size_t(std::max(std::round(kLevelSeconds * fs / double(stages_[0].factor)), 1.0));
  if (kind == VoltageKind::impulse) edges.emplace(fs);
}

void Sync::add_to_levels(const std::vector<double>& means) {
  for (size_t i = 0; i < means.size();) {
    if (levels.empty() || levels.back().count == means_a_level_)
      levels.push_back({levels.empty() ? 0 : levels.back().until});
    Level level = levels.back();
    for (; i < means.size() && level.count < means_a_level_; ++i, ++level.count) {
      level.sum += means[i], level.until += stages_[0].factor;
      level.low = std::min(level.low, means[i]), level.high = std::max(level.high, means[i]);
    }
    levels.back() = level, low_ = std::min(low_, level.low), high_ = std::max(high_, level.high);
  }
}

std::vector<double> Sync::Stage::means_of(const TraceKernels& kernels, const Samples& row) {
  const HeldChannel values{row, 0};
  const size_t missing = std::min((factor - rest.size()) % factor, row.length);
  if (missing) rest.append(values.part(0, missing));
  const size_t completed = rest.size() / factor, rows = (row.length - missing) / factor;
  std::vector<double> means(completed + rows);
  if (completed) kernels.row_means(rest.row(), means.data()), rest.clear();
  Samples whole = values.part(missing, missing + factor);
  whole.rows = rows, whole.row_stride = std::ptrdiff_t(factor) * row.sample_stride;
  kernels.row_means(whole, means.data() + completed);
  if (const size_t used = missing + rows * factor; used < row.length) {
    rest.append(values.part(used, row.length));
  }
  return means;
}

void Sync::feed(Toolkit& tools, const Samples& row) {
  for (size_t begin = 0; begin < row.length;
       begin += kSpan) {  // so that the means stay in the cache
    std::vector<double> means;
    Samples values = HeldChannel{row, 0}.part(begin, std::min(begin + kSpan, row.length));
    for (Stage& stage : stages_) {
      if ((means = stage.means_of(tools.trace, values)).empty()) break;
      values = {reinterpret_cast<const char*>(means.data()),
                SampleType::f64,
                1,
                means.size(),
                0,
                sizeof(double)};
      if (&stage == &stages_[0]) {
        if (tools.trace.first_beyond(values, 0, kLargestSample) < means.size()) throw BadSample();
        add_to_levels(means);
      }
      if (!has_phases_) break;
      stage.tracker.feed(tools, means);
    }
  }
  if (edges) edges->feed(tools.trace, row);
}

void Sync::close(Toolkit& tools) {
  const Samples rest = stages_[0].rest.row();
  if (tools.trace.first_beyond(rest, 0, kLargestSample) < rest.length) throw BadSample();
  if (edges) edges->close(tools.trace);
  for (chosen_ = 0; chosen_ < stages_.size(); ++chosen_) {
    stages_[chosen_].tracker.close(tools);
    if (fault() == SyncFault::none) break;
  }
  stages_ = {std::move(stages_[chosen_ % stages_.size()])};
  chosen_ = 0, is_closed_ = true;
}

bool Sync::is_direct() const {
  return high_ >= low_ && high_ - low_ < kMostRipple * std::abs(high_ + low_) / 2;
}

PhaseAndRms Sync::at(double sample) const {
  const std::vector<Cycle>& cycles = tracker().cycles();
  const auto cycle = std::partition_point(cycles.begin(), cycles.end(),
                                          [=](const Cycle& one) { return one.until <= sample; });
  if (cycle == cycles.end() || (is_closed_ && fault() != SyncFault::none)) return {};
  const double turns = (sample - cycle->crossing) / cycle->period;
  const double rms = std::max(cycle->rms + cycle->growth * (turns - 0.5), 0.0);
  return {(turns - std::floor(turns)) * 360, cycle->is_clipped ? NAN : rms};
}

}  // namespace pdfast
