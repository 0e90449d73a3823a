// One signal's pulses and their windows, until the caller collects them.
#pragma once

#include <utility>

#include "pulses/pulse.hpp"

namespace pdfast {

struct PulseRow {
  size_t frame, sample;  // of the crest
  double amplitude, baseline, height;
  std::uint32_t busy_before, busy_after;  // samples from the crest, in which it could hide another
};

class PulseTable {
 public:
  // `place` is that of the crest in a window. With a window of 0, the first pulses choose one,
  // of at least four times that.
  PulseTable(size_t loops, size_t window, size_t place)
      : loops_(loops), window_(window), place_(place) {}

  // The pulses are in order, and `held` has each loop's samples for a window around them.
  void add(const HeldChannel* held, size_t frame, const std::vector<Pulse>& pulses);

  // After this, the window does not change.
  void choose_window(size_t frame_length);

  size_t window() const { return window_; }  // 0 while it is being chosen
  size_t reach() const { return window_ ? window_ : kWidestWindow; }

  // The windows, (pulses, loops, window), come only once that has been chosen.
  std::vector<PulseRow> rows;
  SampleBuffer windows;

 private:
  // A pulse that waits for the window to be chosen, with the samples that any window could take.
  struct Waiting {
    size_t crest, origin;
    std::vector<SampleBuffer> loops;
  };

  void cut(const HeldChannel* held, size_t crest);

  size_t loops_, window_, place_;
  PolarityRule polarity_;
  std::vector<size_t> lengths_;
  std::vector<Waiting> waiting_;
};

}  // namespace pdfast
