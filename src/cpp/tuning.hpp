// Every tuning constant, with how it was found.
#pragma once

#include <cstddef>

namespace pdfast {

// Starting a thread takes about 50 us; this many operations take about three times as long.
constexpr double kOperationsPerThread = 1e7;

// Polling takes the interpreter's lock, which can cost 5 ms. Ctrl-C still feels immediate.
constexpr int kPollMilliseconds = 100;

// Samples in one task of a batch: 20 to 200 us of work, against 30 ns to take the task.
constexpr std::size_t kSamplesPerTask = 1 << 16;

// A portion of prefetching is at most this long, so that long pulses do not flush the cache.
constexpr std::size_t kCacheLineBytes = 64, kPrefetchPortionBytes = 4096;

// Rows in one strip of a Gram matrix. At 101 bins their spectra take a fifth of a 1 MB L2 cache.
constexpr std::size_t kGramStripRows = 128;

// A pulse scored alone, with the support vectors along the lanes, costs at most as much as this
// many lanes of a full tile. It waits on two chains of sums, and uses each load once.
constexpr std::size_t kSinglePulseLanes = 4;

// A plan keeps its working memory between calls for pulses up to this long: 700 bytes a sample.
constexpr std::size_t kLongestKeptWorkspace = 1 << 14;

// Rounds of k-means that group the support vectors for the screen.
constexpr std::size_t kGroupingRounds = 8;

// A bin under this share of a pulse's power is rounding error. Bins that are exactly zero come
// out of the float32 FFT below 1e-14; the floor also has to keep float64 within 1e-12.
constexpr double kSpectrumFloor = 1e-13;

// Smoothed wavelet power under this share of the channel's variance counts as no power. Rounding
// in float32 leaves up to 1e-13. Both precisions use it, so that they agree on noise-free pulses.
constexpr double kWaveletPowerFloor = 1e-12;

// A sample on the wrong side of the phase mask moves a feature by up to 1 / L. So records under
// this length get grids this much finer, which makes that five times as rare.
constexpr std::size_t kShortRecord = 1500;
constexpr double kShortRecordOversampling = 1.5;

// A float32 wavelet is taken to end this many scales from its centre, where it is 2e-8.
constexpr double kWaveletReach = 6;

// A coarse row of a float32 transform is interpolated from a grid of at least this many points a
// scale, by a Kaiser-Bessel kernel that reaches this many steps. Together they alias 3e-7.
constexpr double kInterpolationStepsPerScale = 6.4, kKaiserReach = 3.5, kKaiserBeta = 17.3;

// With more grid points a sample than this, one FFT of the whole row costs less.
constexpr double kDensestInterpolation = 0.4;

// Samples whose interpolation weights are held at once: at most 20 kB with AVX2, for the L1 cache.
constexpr std::size_t kInterpolationBlock = 256;

// Coarse rows share their weights within a task of about this many cells, or of ten rows.
constexpr std::size_t kCellsPerWaveletTask = 1 << 17;

// How finely a wavelet row of scale s is worked. Each error is relative to the local power.
template <class T>
struct WaveletAccuracy;

template <>
struct WaveletAccuracy<float> {
  static constexpr double bandwidth = 12;       // bins up to 12 / s; the wavelet is 2e-8 there
  static constexpr double steps_per_scale = 2;  // aliasing exp(-(2 pi 2)^2 / 6) = 4e-12
  static constexpr double smoothing_reach = 6;  // sigmas; 3e-4 beside a pulse of 60 dB
};

template <>
struct WaveletAccuracy<double> {
  static constexpr double bandwidth = 15;
  static constexpr double steps_per_scale = 2.5;
  static constexpr double smoothing_reach = 8;
};

}  // namespace pdfast
