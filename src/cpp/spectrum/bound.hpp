// A lower bound on a view's score that costs as much as a few support vectors.
//
// Split the vectors into groups of weight w_g = sum alpha_i. By Jensen's inequality,
//   sum_i alpha_i exp(-J_i / sigma) >= sum_g w_g exp(-mean_g(J) / sigma),
// where the means are weighted by alpha. With m = mean_g(q) and l = mean_g(log q) in each bin,
//   mean_g(2 J) = D + C,  D = sum_k (p - m)(log p - l),  C = sum_k mean_g((q - m)(log q - l)).
// D is one row of a divergence tile, and C does not depend on the pulse.
//
// Zeros. Every bin adds at least 0 to J, so counting one that the zero rule leaves out only lowers
// the bound. A zero q is therefore given a positive stand-in. Where p is zero, D skips the bin and
// C, whose terms are covariances of rising functions and so at least 0, still counts it.
//
// Rounding. The bound must lie under the score as it is computed. Take u = 2^-24 in either
// precision, and n bins. However its terms are arranged, a divergence adds at most 2n rounded terms
// whose factors are good to a few u, so it is wrong by at most (2n + 32) u M, where
//   M = sum_k (p + q)(|log p| + |log q|).
// Neither p nor q exceeds 1, so M <= 2 J + 2 sum_k p |log p| + 4 sum_k q |log q| + 1, the last
// terms allowing for the bins that are added and taken back. The pulse's entropy is at most log n.
// This is linear in each vector's terms, so it passes through the mean: with A = sum_k m |l|, both
// the full sum's divergences and D are wrong by at most (2n + 32) u (D + C + 2 log n + 4 A + 1).
// The rough logarithm adds its own error times sum_k |p - m|. What follows the divergences is a sum
// of positive terms, an exponential and a logarithm, each with a relative error. Every allowance
// is taken twice over, which also covers the products of errors.
#pragma once

#include "spectrum/grouping.hpp"

namespace pdfast::PDFAST_ISA {

// For normal x > 0, within kRoughLogError of log x. With x = 2^e m and 1 <= m < 2, the bits of x
// read as an integer give e + m - 1, and a minimax polynomial in m gives the rest.
constexpr double kRoughLogError = 1e-4;

struct RoughLog {
  static PDFAST_INLINE Vec<float> of(Vec<float> x) {
    const auto bits = Vec<std::int32_t>(x);
    const auto m = Vec<float>((bits & 0x007fffff) | 0x3f800000);
    const Vec<float> rest =
        (((-0.056571763f * m + 0.4471786f) * m + -1.4699401f) * m + 2.128025f) * m +
        float(-1.048631 - 127 * kLog2);
    return __builtin_convertvector(bits, Vec<float>) * float(kLog2 * 0x1p-23) + rest;
  }

  // Few instruction sets convert 64-bit integers.
  static PDFAST_INLINE Vec<double> of(Vec<double> x) { return log(x); }
};

template <class T>
class ScoreBound {
 public:
  // One that clears nothing.
  ScoreBound() = default;

  explicit ScoreBound(const SupportSet<T>& set) {
    if (!proof_holds(set)) return;
    const size_t bins = set.view.bins();
    const double scale = exponent_scale(set.sigma);
    const double divergence_error = 2 * 2 * double(2 * bins + 32) * kUnit;  // in the sum, and in D
    sum_error_ = 2 * double(set.count + 512) * kUnit;
    slope_ = T(scale * (1 + divergence_error));
    means_ = RowSpectra<T>(bins);
    const Grouping<T> grouping(set, kTileRows);
    for (size_t g = 0; g < kTileRows; ++g) {
      const GroupSums sums = average(set, grouping, g);
      const double size = sums.covariance + 2 * __builtin_log(double(bins)) + 4 * sums.entropy + 1;
      const double margin = divergence_error * size + 2 * kRoughLogError * (1 + sums.mass);
      intercept_[g] = __builtin_log2(sums.weight) + scale * (sums.covariance + margin);
    }
  }

  // Whether each pulse is sure to have (log sum_i alpha_i K_i - offset) / scale > level. The
  // logarithms in `pulses` are left rough.
  void clear(LaneSpectra<T>& pulses, const Threshold& threshold, double level,
             VecMask<T> (&cleared)[kTileVectors]) const {
    for (auto& mask : cleared) mask = VecMask<T>{};
    const double rise = level * threshold.scale;
    const double margin = sum_error_ * (1 + abs(threshold.offset) + abs(rise));
    const double needed = (threshold.offset + rise + margin) / kLog2;
    if (means_.bins.size() == 0 || !(abs(needed) < kLargestExponent)) return;

    take_logarithms<T, RoughLog>(pulses);
    Tile<T> tile;
    store_twice_divergence<T>(pulses, means_, tile);
    // Each cell becomes a group's share of the sum that is needed, or 1 if it is more.
    tile.for_each([&](Vec<T>& cell, size_t g, size_t) {
      cell = min(Vec<T>{}, cell * slope_ + T(intercept_[g] - needed));
    });
    tile.exp2();
    Vec<T> share[kTileVectors]{};
    tile.for_each([&](Vec<T> cell, size_t, size_t v) { share[v] += cell; });
    for (size_t v = 0; v < kTileVectors; ++v) cleared[v] = share[v] >= 1;
  }

 private:
  static constexpr double kUnit = 0x1p-24;
  // Within these, nothing in the bound overflows, and what the full sum drops is negligible.
  static constexpr double kLargestExponent = 1e30, kLeastAlpha = 1e-25, kLargestAlpha = 2;
  static constexpr size_t kMostTerms = 1 << 19;  // keeps each relative error under a tenth

  // Every trained model of a sensible size passes. Any other is scored in full.
  static bool proof_holds(const SupportSet<T>& set) {
    bool holds = set.view.bins() <= kMostTerms && set.count <= kMostTerms;
    for (size_t i = 0; i < set.count; ++i) {
      holds &= set.weights[i] >= kLeastAlpha && set.weights[i] <= kLargestAlpha;
      for (size_t k = 0; k < set.view.bins(); ++k) {
        holds &= set.value(i, k) >= 0 && set.value(i, k) <= 1;
      }
    }
    return holds;
  }

  struct GroupSums {
    double weight, covariance, entropy, mass;  // w, C, A and sum_k m
  };

  // Fills row g of means_. An empty group has weight 0, and so no share.
  GroupSums average(const SupportSet<T>& set, const Grouping<T>& grouping, size_t g) {
    const auto group_sum = [&](auto term) {
      double sum = 0;
      for (size_t i = 0; i < set.count; ++i) {
        if (grouping[i] == g) sum += set.weights[i] * term(i);
      }
      return sum;
    };
    GroupSums sums{group_sum([](size_t) { return 1.0; }), 0, 0, 0};
    const auto mean = [&](auto term) {
      return sums.weight > 0 ? group_sum(term) / sums.weight : 0;
    };
    for (size_t k = 0; k < set.view.bins(); ++k) {
      const double stand_in = max(mean([&](size_t i) { return set.value(i, k); }), kSpectrumFloor);
      const auto q = [&](size_t i) { return set.value(i, k) > 0 ? set.value(i, k) : stand_in; };
      const double m = mean(q), l = mean([&](size_t i) { return __builtin_log(q(i)); });
      sums.covariance += mean([&](size_t i) { return (q(i) - m) * (__builtin_log(q(i)) - l); });
      sums.entropy -= m * l;
      sums.mass += m;
      means_.bins[k].value[g] = T(m);
      means_.bins[k].log[g] = T(l);
      if (multiplied_out<T>(k)) means_.own_terms[g] += T(m * l);
    }
    return sums;
  }

  RowSpectra<T> means_;
  // The base-2 logarithm of a group's term is at least slope D + intercept.
  T slope_ = 0;
  double intercept_[kTileRows]{};
  double sum_error_ = 0;
};

}  // namespace pdfast::PDFAST_ISA
