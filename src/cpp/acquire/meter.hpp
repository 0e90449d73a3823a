// The meter of a PD instrument: what its band-pass makes of each pulse, and of all the time.
#pragma once

#include "acquire/band_pass.hpp"
#include "pulses/pulse.hpp"

namespace pdfast {

// Lengths are in samples at the halved rate.
struct MeterPlan {
  size_t halvings;
  std::array<Biquad, 2> sections;
  size_t cell;  // for which the response to an impulse lasts
  size_t before,
      length;  // of the response that is kept for each pulse: before its crest, and in all

  // In samples at the full rate. Blocks lie at fixed places in a frame.
  size_t cell_samples() const { return cell << halvings; }
  size_t run_in() const { return kMeterRunIn * cell_samples(); }
  size_t block() const { return std::max<size_t>(kMeterBlock / run_in(), 8) * run_in(); }
};

// The largest magnitude in one step of time: of everything, and away from the pulses.
struct MeterStep {
  size_t frame, sample;
  float peak, background;
};

struct MeterReading {
  std::vector<float> responses;  // (pulses, length)
  std::vector<MeterStep> steps;

  void append(const MeterReading& later) {
    responses.insert(responses.end(), later.responses.begin(), later.responses.end());
    steps.insert(steps.end(), later.steps.begin(), later.steps.end());
  }
};

// `held` has the block and its run-in on both sides, as far as the frame goes, and `pulses` are
// there.
MeterReading read_block(const KernelSet& kernels, const MeterPlan& plan, const HeldChannel& held,
                        size_t frame, Run block, const std::vector<Pulse>& pulses);

}  // namespace pdfast
