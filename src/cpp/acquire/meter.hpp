// The meter of a PD instrument: what its band-pass makes of each pulse, and of all the time.
#pragma once

#include "acquire/band_pass.hpp"
#include "pulses/pulse.hpp"

namespace pdfast {

// Lengths are in samples at the halved rate.
struct MeterPlan {
  BandPass filter;
  size_t cell;            // for which the response to an impulse lasts
  size_t before, length;  // of each pulse's kept response: before its crest, and in all

  // In samples at the full rate. Blocks lie at fixed places in a frame.
  size_t cell_samples() const { return cell << filter.halvings; }
  size_t run_in() const { return whole_parts(filter.settling, cell) * cell_samples(); }
  size_t block() const { return std::max<size_t>(kMeterBlock / run_in(), 16) * run_in(); }
};

// One step of time. Its cells are either in a stretch or between the pulses.
struct MeterStep {
  size_t frame, sample;
  float peak;
  float background, level;  // the largest and the median peak of the cells between the pulses
};

// Adjacent cells of one step that hold the response of pulses, or lie at an end of the frame.
struct MeterStretch {
  size_t frame, sample, end;
  float peak;
};

struct MeterReading {
  std::vector<float> responses;  // (pulses, length)
  std::vector<MeterStep> steps;
  std::vector<MeterStretch> stretches;

  void append(const MeterReading& later) {
    responses.insert(responses.end(), later.responses.begin(), later.responses.end());
    steps.insert(steps.end(), later.steps.begin(), later.steps.end());
    stretches.insert(stretches.end(), later.stretches.begin(), later.stretches.end());
  }
};

// `held` has the block and its run-in on both sides, as far as the frame goes, and `pulses` are
// there.
MeterReading read_block(const KernelSet& kernels, const MeterPlan& plan, const HeldChannel& held,
                        size_t frame, Run block, const std::vector<Pulse>& pulses);

}  // namespace pdfast
