// The products of two records' wavelet transforms, smoothed in time and in scale, row by row.
#pragma once

#include "wavelet/row_grid.hpp"
#include "wavelet/smoothing.hpp"

namespace pdfast::PDFAST_ISA {

// What every pair of one length shares.
template <class T>
struct CrossPlan {
  CrossPlan(const CoherenceRows& rows, size_t length)
      : rows(rows),
        length(length),
        box_reach(size_t(
            min(__builtin_ceil(max(rows.box_rows - 1, 0.0) / 2), double(rows.scales.count - 1)))),
        cosines(length),
        grids(rows.scales, first_read(rows.first), last_read(rows.last), length) {}

  // Smoothing rows [first, last) in scale reads rows [first_read(first), last_read(last)).
  size_t first_read(size_t first) const { return first - min(first, box_reach); }
  size_t last_read(size_t last) const { return min(last + box_reach, rows.scales.count); }

  // The share of the box that a row overlaps, `distance` rows from its centre.
  T box_weight(size_t distance) const {
    if (box_reach == 0) return 1;
    return T(min(rows.box_rows / 2 + 0.5 - double(distance), 1.0) / rows.box_rows);
  }

  double scale_in_steps(size_t row) const {
    const double scale = rows.scales.values[row];
    return scale * double(grids.fft(scale).size()) / double(2 * length);
  }

  // The most points that any row's filter reads on each side, in whole vectors.
  size_t filter_margin() const {
    size_t most = 0;
    for (size_t row = first_read(rows.first); row < last_read(rows.last); ++row) {
      most = max(most, GridFilter<T>::reach(scale_in_steps(row)));
    }
    return round_up(most, kLanes<T>);
  }

  CoherenceRows rows;
  size_t length, box_reach;
  CosinePlan<T> cosines;
  RowGrids<T> grids;
};

// One thread's working memory: the rows inside the box, and one row's grid.
template <class T>
class CrossSpectra {
 public:
  explicit CrossSpectra(const CrossPlan<T>& plan)
      : plan_(plan),
        vectors_(ceil_div(plan.length, lanes)),
        box_size_(min(2 * plan.box_reach + 1, plan.rows.scales.count)),
        x_(plan.cosines),
        y_(plan.cosines),
        filter_(plan.filter_margin()),
        spreader_(plan.length, plan.grids.finest().size()),
        stride_(round_up(spreader_.points_read(plan.grids.finest().size()), lanes) +
                2 * plan.filter_margin()),
        spectrum_(max(plan.grids.finest().vectors(), plan.cosines.convolution.work_vectors())),
        transform_(spectrum_.size()),
        products_(kProducts * stride_ / lanes),
        filtered_(products_.size()),
        box_(box_size_ * vectors_),
        terms_(box_size_) {}

  // False if the pair is not finite. Each record is scaled to variance 1.
  bool load(const Samples& x, const Samples& y, size_t pair) {
    x_.analyse(x, pair, spectrum_.data(), transform_.data());
    y_.analyse(y, pair, spectrum_.data(), transform_.data());
    return x_.rms() >= 0 && y_.rms() >= 0;
  }

  // Power at or under this is no power. A flat record gets the other's rounding errors.
  T power_floor() const { return T(x_.rms() > 0 && y_.rms() > 0 ? kWaveletPowerFloor : kInfinity); }

  // For each row in [first, last), calls use_row(row, smoothed), where smoothed(v) gives the
  // products at the samples of vector v, and is to be called once for every v.
  template <class UseRow>
  void for_each_row(size_t first, size_t last, Tasks& tasks, UseRow use_row) {
    size_t next = plan_.first_read(first);
    for (size_t row = first; row < last && keep_going(tasks); ++row) {
      const size_t end = plan_.last_read(row + 1);
      for (; next < end; ++next) {
        smooth_on_grid(next);
        for (size_t v = 0; v < vectors_; ++v) {
          slot(next)[v] = spreader_(scalars(filtered_), stride_, v);
        }
      }
      size_t count = 0;
      for (size_t other = plan_.first_read(row); other < end; ++other) {
        terms_[count++] = {slot(other), plan_.box_weight(max(row, other) - min(row, other))};
      }
      use_row(row, [terms = terms_.data(), count](size_t v) {
        Products<T> sum{};
        for (size_t i = 0; i < count; ++i) {
          PDFAST_UNROLL
          for (size_t p = 0; p < kProducts; ++p)
            sum.of[p] += terms[i].weight * terms[i].row[v].of[p];
        }
        return sum;
      });
    }
  }

 private:
  static constexpr size_t lanes = kLanes<T>;

  struct BoxTerm {
    const Products<T>* row;
    T weight;
  };

  static T* scalars(Buffer<Vec<T>>& buffer) { return reinterpret_cast<T*>(buffer.data()); }
  Products<T>* slot(size_t row) { return box_.data() + row % box_size_ * vectors_; }

  void smooth_on_grid(size_t row) {
    const double scale = plan_.rows.scales.values[row], steps = plan_.scale_in_steps(row);
    const SignalFft<T>& fft = plan_.grids.fft(scale);
    const size_t count = round_up(spreader_.points_read(fft.size()), lanes);
    const size_t margin = round_up(GridFilter<T>::reach(steps), lanes);
    transform(scale, fft);
    multiply(fft.vectors(), (Spreader<T>::kMargin + margin) / lanes, (count + 2 * margin) / lanes);
    filter_.set_scale(steps);
    filter_(scalars(products_) + margin, scalars(filtered_), count, stride_);
    spreader_.set_grid(fft.size());
  }

  // Both spectra are real, so one FFT serves both: Z[-m] = (Wx[m] + i Wy[m]) / 2.
  void transform(double scale, const SignalFft<T>& fft) {
    const size_t bins = morlet_bins<T>(scale, plan_.length), count = ceil_div(bins, lanes);
    for (size_t v = 0; v < count; ++v) {
      const Vec<T> wavelet = morlet<T>(scale, plan_.length, v, bins) * T(0.5);
      spectrum_[v] = {x_[v] * wavelet, y_[v] * wavelet};
    }
    fft(spectrum_.data(), count, transform_.data());
  }

  // The products at `count` vectors of the periodic grid, from `before` vectors before point 0.
  void multiply(size_t period, size_t before, size_t count) {
    const ComplexVec<T>* z = transform_.data();
    Vec<T>* out = products_.data();
    const size_t stride = stride_ / lanes;
    for (size_t v = 0, at = (period - before % period) % period; v < count; ++v) {
      const ComplexVec<T>&head = z[at ? period - at : 0], &rest = z[period - 1 - at];
      const ComplexVec<T> reflected{shuffle<Reflect>(head.re, rest.re),
                                    shuffle<Reflect>(head.im, rest.im)};
      const ComplexVec<T> wx = reflected + conj(z[at]), wy = times_minus_i(reflected - conj(z[at]));
      const ComplexVec<T> cross = wx * conj(wy);
      out[kPowerX * stride + v] = norm(wx);
      out[kPowerY * stride + v] = norm(wy);
      out[kCrossRe * stride + v] = cross.re;
      out[kCrossIm * stride + v] = cross.im;
      if (++at == period) at = 0;
    }
  }

  const CrossPlan<T>& plan_;
  size_t vectors_, box_size_;
  CosineSeries<T> x_, y_;
  GridFilter<T> filter_;
  Spreader<T> spreader_;
  size_t stride_;
  Buffer<ComplexVec<T>> spectrum_, transform_;
  Buffer<Vec<T>> products_, filtered_;
  Buffer<Products<T>> box_;
  Buffer<BoxTerm> terms_;
};

}  // namespace pdfast::PDFAST_ISA
