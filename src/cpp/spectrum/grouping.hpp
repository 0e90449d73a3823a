// Sorts support vectors into groups of like ones, by weighted k-means on their square roots.
// The grouping decides how much noise the screen clears, and never a result.
#pragma once

#include "spectrum/support.hpp"

namespace pdfast::PDFAST_ISA {

template <class T>
class Grouping {
 public:
  // The first centre is the heaviest vector, and each next one the vector that adds most to the
  // weighted error. Nothing is random, so a model always gets the same groups.
  Grouping(const SupportSet<T>& set, size_t groups)
      : set_(set),
        width_(ceil_div(set.view.bins(), kLanes<T>)),
        roots_(set.count * width_),
        centres_(groups * width_),
        group_(set.count) {
    for (size_t i = 0; i < set.count; ++i) {
      Vec<T>* root = &roots_[i * width_];
      root[width_ - 1] = Vec<T>{};
      for (size_t k = 0; k < set.view.bins(); ++k) {
        root[k / kLanes<T>][k % kLanes<T>] = T(__builtin_sqrt(set.value(i, k)));
      }
    }
    for (size_t g = 0; g < groups; ++g) {
      const size_t worst = assign(g);
      for (size_t v = 0; v < width_; ++v) centres_[g * width_ + v] = roots_[worst * width_ + v];
    }
    for (size_t round = 0; round < kGroupingRounds; ++round) {
      assign(groups);
      for (size_t g = 0; g < groups; ++g) move_centre(g);
    }
  }

  // The group of support vector i. A group may be empty.
  size_t operator[](size_t i) const { return group_[i]; }

 private:
  double squared_distance(size_t i, size_t g) const {
    Vec<T> sum{};
    for (size_t v = 0; v < width_; ++v) {
      const Vec<T> difference = roots_[i * width_ + v] - centres_[g * width_ + v];
      sum += difference * difference;
    }
    return sum_lanes(sum);
  }

  // Puts each vector with the nearest of the first centres, and gives the one that fits worst.
  size_t assign(size_t centres) {
    size_t worst = 0;
    double largest_error = 0;
    for (size_t i = 0; i < set_.count; ++i) {
      double least = 2;  // No two distributions are farther apart.
      group_[i] = 0;
      for (size_t g = 0; g < centres; ++g) {
        const double distance = squared_distance(i, g);
        if (distance < least) least = distance, group_[i] = g;
      }
      const double error = set_.weights[i] * least;
      if (error > largest_error) largest_error = error, worst = i;
    }
    return worst;
  }

  void move_centre(size_t g) {
    Vec<T>* centre = &centres_[g * width_];
    T weight = 0;
    for (size_t i = 0; i < set_.count; ++i) {
      if (group_[i] != g) continue;
      weight += set_.weights[i];
      const T share = set_.weights[i] / weight;
      for (size_t v = 0; v < width_; ++v) centre[v] += share * (roots_[i * width_ + v] - centre[v]);
    }
  }

  const SupportSet<T>& set_;
  size_t width_;  // in vectors
  Buffer<Vec<T>> roots_, centres_;
  Buffer<size_t> group_;
};

}  // namespace pdfast::PDFAST_ISA
