// The long stretch after a pulse, in which its echo from the far end of a cable comes.
#pragma once

#include <deque>

#include "acquire/halving.hpp"
#include "pulses/pulse.hpp"

namespace pdfast {

// A trace has this value at the crest. An echo may be twice as high.
constexpr float kTraceCrest = 8192;

// Lengths are in samples at the halved rate.
struct TracePlan {
  size_t halvings, before, length;

  size_t samples_before() const { return before << halvings; }
  size_t samples_after() const { return (length - before) << halvings; }
};

// From the pulse's baseline, and with its crest upwards. What lies outside `held` is 0.
void cut_trace(const KernelSet& kernels, const TracePlan& plan, const HeldChannel& held,
               const Pulse& pulse, std::int16_t* out);

struct Traces {
  std::vector<size_t> rows;          // of the pulses, counted from the signal's first
  std::vector<std::int16_t> values;  // (rows, length)
};

// The pulses of one frame, which wait for the samples of their traces.
class TraceQueue {
 public:
  // A pulse that follows a higher one within a trace's length may be its echo, and gets none.
  void offer(const TracePlan& plan, const Pulse& pulse, size_t row);

  void cut(const KernelSet& kernels, const TracePlan& plan, const HeldChannel& held, bool ends,
           Traces& traces);

  // The crest of the first that waits, or SIZE_MAX.
  size_t first() const { return waiting_.empty() ? SIZE_MAX : waiting_.front().first.crest; }

 private:
  std::deque<std::pair<Pulse, size_t>> waiting_;
  std::deque<std::pair<size_t, double>> highest_;  // recent crests, with falling heights
};

}  // namespace pdfast
