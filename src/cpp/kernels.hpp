// The vectorised kernels, as their callers see them. Only pointers and sizes cross this boundary:
// an inline function or a container compiled for AVX-512 could be linked into baseline code.
// Outputs are dense and row-major. T is the precision of the arithmetic.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/samples.hpp"
#include "runtime/tasks.hpp"

namespace pdfast {

enum class ViewKind { bands, transient };

// A distribution made from a pulse: bands of its spectrum, or its transient profile. Each bin is
// multiplied by its gain, and the whole is then scaled to sum 1.
struct View {
  ViewKind kind;
  std::size_t bins;
  const double* gain;
  // For bands, bins + 1 rising edges: bin b sums the PSD over [edges[b], edges[b + 1]).
  const std::int64_t* edges;
  // For the transient profile, the error filter of a linear predictor of the noise.
  const double* filter;
  std::size_t taps;
};

constexpr std::size_t kMostTransientBins = 63;

// The support vectors of a model trained on a view, and the weights of its sums of kernel values.
// A one-class model has one sum, whose weights are its positive alphas.
struct Support {
  View view;
  const double* vectors;  // (count, view.bins)
  std::size_t count;
  double sigma;
  const double* weights;  // (sums, count)
  std::size_t sums;
};

// A view's score is (log sum_i alpha_i exp(-J_i / sigma) - offset) / scale, where scale > 0.
struct Threshold {
  double offset, scale;
};

// Models laid out for pulses of one length. Only the kernels that made a plan may be given it.
struct ScorePlan {};

// Morlet scales in samples, rising.
struct Scales {
  const double* values;
  std::size_t count;
};

// Rows [first, last) of the coherence on a grid of scales.
struct CoherenceRows {
  Scales scales;
  std::size_t first, last;
  double box_rows;  // width of the smoothing box, in rows
};

// One entry a window.
struct WindowPeaks {
  std::int64_t* index;    // the first sample farthest from the baseline
  double* baseline;       // NaN if a sample is not finite
  std::int8_t* polarity;  // the sign of the first lobe
  bool* clipped;
};

// The search's filters have this many taps, or that many where the longer one gains little.
constexpr std::size_t kShortTaps = 7, kMostTaps = 33;

// The kernels on traces may read and write this many floats past the end of what they are given.
constexpr std::size_t kTraceSlack = 128;

struct TraceKernels {
  // out[n] = x[row][begin + n] - (start + slope n).
  void (*subtract_line)(const Samples& x, std::size_t row, std::size_t begin, std::size_t count,
                        double start, double slope, float* out);

  // out[r] is what would stand at ranks[r] if the values were sorted. It takes count^2 steps.
  void (*order_statistics)(const float* values, std::size_t count, const std::size_t* ranks,
                           std::size_t rank_count, float* out);

  // The value of rank width / 2 in each row. `width` is 8, 16 or 32, and there is room for a
  // multiple of 16 rows.
  void (*row_medians)(const float* values, std::size_t width, std::size_t rows, float* out);

  // The mean of each row, in float64.
  void (*row_means)(const Samples& x, double* out);

  // sum_n (gain a[n]) (gain b[n]).
  float (*dot)(const float* a, const float* b, std::size_t count, float gain);

  // out[n] = sum_j taps[j] x[n + j], for kShortTaps or kMostTaps taps.
  void (*filter)(const float* x, const float* taps, std::size_t tap_count, std::size_t count,
                 float* out);

  float (*largest_magnitude)(const float* x, std::size_t count);

  // The least and the greatest of one value or more.
  void (*range)(const float* x, std::size_t count, float* low, float* high);

  // The first sample of a row that is NaN or reaches `limit` in magnitude, or the row's length.
  std::size_t (*first_beyond)(const Samples& x, std::size_t row, double limit);
};

// The search keeps a band's peak in each cell, and the signal's mean and bend in each block.
constexpr std::size_t kCell = 16, kBlock = 64;

// Only the kernels that made a plan may be given it, and from one thread at a time.
struct FftPlan {};

// These work on whole vectors, so they may go on to the next multiple of 64 results.
struct SearchKernels {
  // out[i] is the largest magnitude of the i-th `run` values: a power of two, up to kCell.
  void (*run_maxima)(const float* x, std::size_t run, std::size_t count, float* out);

  // For each of `count` blocks: the mean, and the largest |x[n + 1] - 2 x[n] + x[n - 1]|.
  void (*block_measures)(const float* x, std::size_t count, float* means, float* bends);

  // x[n] -= c[0] + c[1] n + c[2] n^2 + c[3] n^3.
  void (*subtract_cubic)(float* x, std::size_t count, const float* c);

  // out[i] is the binomial mean of the nine values around x[2 i].
  void (*halve)(const float* x, std::size_t count, float* out);

  // out[n] = sum_j taps[j] x[n + j].
  void (*correlate)(const float* x, const float* taps, std::size_t tap_count, std::size_t count,
                    float* out);

  // The size is a multiple of 256.
  FftPlan* (*make_fft)(std::size_t size);
  void (*free_fft)(FftPlan*);

  // The DFT of a + i b. The outputs may be the inputs.
  void (*transform)(FftPlan&, const float* a, const float* b, float* re, float* im);

  // Adds the power spectrum of gains[0] a + i gains[1] b, under Hann's taper, to `sum`.
  void (*add_power)(FftPlan&, const float* a, const float* b, const float* gains, float* sum);

  // x through an even response that ends `reach` samples from its middle. `gain` is its DFT over
  // the size. It goes on to the next multiple of 2 (size - 2 reach), and reads `reach` beyond both
  // ends.
  void (*convolve)(FftPlan&, const float* x, std::size_t count, const float* gain,
                   std::size_t reach, float* out);
};

constexpr std::size_t kBandPassSlack = 512;

struct MeterKernels {
  // x through two sections of b0, 0, -b0, 1, a1 and a2, which forget a sample after `settling`
  // more. It reads that many and 16 before x, and goes on for up to kBandPassSlack past the end.
  void (*band_pass)(const float* x, std::size_t count, std::size_t settling, const double* sections,
                    float* out);

  // out[i] is the largest magnitude of the i-th `cell` values, for `count` cells.
  void (*cell_peaks)(const float* x, std::size_t cell, std::size_t count, float* out);

  // out[n] is gain x[n], rounded and kept within the range. It writes no more than `count`.
  void (*to_counts)(const float* x, std::size_t count, float gain, std::int16_t* out);
};

// What one window shows. All but its range are of the window without the line through its ends.
struct WindowFigures {
  double low, high, mean;
  std::uint64_t fingerprint;  // a hash of some of its samples
  float changes;              // from each of those to the next
  float rms, hiss;            // the second from the differences between neighbours
  float rise, fall;           // the farthest that it goes each way
  float area;                 // of what lies beyond a tenth of its peak, without signs
  float crest, flank;         // how many samples lie near its peak, and from half of it up to those
};

struct WindowKernels {
  // Fills in the range of a row.
  void (*range)(const Samples& x, std::size_t row, WindowFigures& figures);

  // Fills in those from `rms` on. kTraceSlack values follow the window.
  void (*measure)(const float* levelled, std::size_t count, WindowFigures& figures);
};

// Points lie in blocks of (kPointDimensions, kPointBlock). Those that fill the last are infinitely
// far away. Distances are squared.
constexpr std::size_t kPointDimensions = 6, kPointBlock = 32;

struct SourceKernels {
  // The distance from a point to the farthest of its nearest `neighbours`. `scratch` has room for
  // whole blocks and kTraceSlack more.
  float (*core_of)(const float* blocks, const float* point, std::size_t count,
                   std::size_t neighbours, float* scratch);

  // reaches[n] = min(reaches[n], max(distance, cores[n], core)). Gives the place of the least. The
  // cores and reaches after the last have to be infinite.
  std::size_t (*lower_reaches)(const float* blocks, const float* point, const float* cores,
                               float core, std::size_t count, float* reaches);
};

template <class T>
struct Kernels {
  // (rows, length / 2 + 1). A flat pulse gives zeros, and one that is not finite NaN.
  void (*psd)(const Samples& pulses, T* spectra, const Execution&);

  // (p.rows, q.rows): exp(-J / sigma), or J itself if sigma is 0. A null q stands for p.
  void (*gram)(const Samples& p, const Samples* q, double sigma, T* matrix, const Execution&);

  // The plan copies what it needs. Any number of threads may score with it at once.
  ScorePlan* (*make_plan)(const Support* supports, std::size_t views, std::size_t length);
  void (*free_plan)(ScorePlan*);

  // Has to precede `screen`. Two calls may not overlap, and a later one does nothing.
  void (*prepare_screen)(ScorePlan&);

  // (rows, views), or (rows) if `least_only`. NaN for a pulse that is flat or not finite.
  void (*one_class_scores)(const ScorePlan&, const Samples& pulses, const Threshold* thresholds,
                           bool least_only, double* scores, const Execution&);

  // (rows): the least score where that is NaN or at most `level`, and infinity elsewhere. Gives the
  // number of views' scores that it had to work out in full.
  std::size_t (*screen)(const ScorePlan&, const Samples& pulses, const Threshold* thresholds,
                        double level, double* scores, const Execution&);

  // (rows, sums) for a plan of one view: each sum_i weight_i exp(-J_i / sigma). NaN as above.
  void (*kernel_sums)(const ScorePlan&, const Samples& pulses, double* sums, const Execution&);

  void (*peaks)(const Samples& pulses, const WindowPeaks&, const Execution&);

  // (scales, length) complex: the transform of x, times the conjugate of y's unless y is null.
  void (*wavelet_transform)(const Samples& x, const Samples* y, const Scales&, T* coefficients,
                            const Execution&);

  // (x.rows, last - first). NaN for a pair that is not finite.
  void (*mirror_features)(const Samples& x, const Samples& y, const CoherenceRows&,
                          double min_phase_radians, T* features, const Execution&);
};

struct KernelSet {
  Kernels<float> float32;
  Kernels<double> float64;

  // These work in float64, whatever the samples are.

  // (rows, view.bins). A pulse that is flat or not finite gives zeros or NaN.
  void (*view_pulses)(const Samples& pulses, const View& view, double* values, const Execution&);

  // (last - first, length) each. Phase is in degrees.
  void (*coherence)(const Samples& x, const Samples& y, const CoherenceRows&, double* coherence,
                    double* phase, const Execution&);

  TraceKernels trace;
  SearchKernels search;
  WindowKernels windows;
  SourceKernels sources;
  MeterKernels meter;
};

}  // namespace pdfast
