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

  // (rows) each: the first sample farthest from the row's mean, and that mean.
  void (*peaks)(const Samples& pulses, std::int64_t* index, double* mean, const Execution&);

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
};

}  // namespace pdfast
