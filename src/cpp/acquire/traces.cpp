#include "acquire/traces.hpp"

namespace pdfast {

void cut_trace(const KernelSet& kernels, const TracePlan& plan, const HeldChannel& held,
               const Pulse& pulse, std::int16_t* out) {
  const size_t lead = std::min(plan.before, pulse.crest >> plan.halvings);
  const size_t end = std::min(pulse.crest + plan.samples_after(), held.end());
  const Samples samples = held.part(pulse.crest - (lead << plan.halvings), end);
  Floats memory(kTraceSlack + halving_room(samples.length, plan.halvings));
  float* const x = memory.data() + kTraceSlack;
  halve_row(kernels, samples, pulse.baseline, plan.halvings, x);

  const double height = pulse.amplitude - pulse.baseline;
  const size_t count = halved_length(samples.length, plan.halvings);
  std::fill_n(out, plan.length, 0);
  kernels.meter.to_counts(x, count, height ? float(kTraceCrest / height) : 0,
                          out + (plan.before - lead));
}

void TraceQueue::offer(const TracePlan& plan, const Pulse& pulse, size_t row) {
  const double height = std::abs(pulse.amplitude - pulse.baseline);
  while (!highest_.empty() && highest_.front().first + plan.samples_after() < pulse.crest)
    highest_.pop_front();
  while (!highest_.empty() && highest_.back().second <= height) highest_.pop_back();
  if (highest_.empty()) waiting_.emplace_back(pulse, row);
  highest_.emplace_back(pulse.crest, height);
}

void TraceQueue::cut(const KernelSet& kernels, const TracePlan& plan, const HeldChannel& held,
                     bool ends, Traces& traces) {
  while (!waiting_.empty() && (ends || first() + plan.samples_after() <= held.end())) {
    const auto [pulse, row] = waiting_.front();
    waiting_.pop_front();
    traces.rows.push_back(row), traces.values.resize(traces.rows.size() * plan.length);
    cut_trace(kernels, plan, held, pulse, &traces.values[(traces.rows.size() - 1) * plan.length]);
  }
}

}  // namespace pdfast
