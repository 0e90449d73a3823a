// The products of two records' wavelet transforms, smoothed in time and in scale, row by row.
#pragma once

#include "wavelet/cross_plan.hpp"

namespace pdfast::PDFAST_ISA {

// One thread's working memory: the rows inside the box, each on its own grid.
template <class T>
class CrossSpectra {
 public:
  explicit CrossSpectra(const CrossPlan<T>& plan)
      : plan_(plan),
        box_size_(min(2 * plan.box_reach + 1, plan.rows.scales.count)),
        x_(plan.cosines),
        y_(plan.cosines),
        filter_(plan.filter_margin()),
        spreaders_(plan.box_levels()),
        terms_(box_size_),
        parts_(spreaders_.size()),
        spectrum_(max(plan.grids.finest().vectors(), plan.cosines.convolution.work_vectors())),
        transform_(spectrum_.size()) {
    for (size_t i = 0; i < spreaders_.size(); ++i) {
      spreaders_[i] = Spreader<T>(plan.length, plan.grids.finest().size());
    }
    stride_ = points_smoothed(plan.grids.finest()) + 2 * plan.filter_margin();
    products_ = Buffer<Vec<T>>(kProducts * stride_ / lanes);
    box_ = Buffer<Vec<T>>(box_size_ * products_.size());
    sums_ = Buffer<Vec<T>>(parts_.size() * products_.size());
  }

  // False if the pair is not finite. Each record is scaled to variance 1.
  bool load(const Samples& x, const Samples& y, size_t pair) {
    x_.analyse(x, pair, spectrum_.data(), transform_.data());
    y_.analyse(y, pair, spectrum_.data(), transform_.data());
    return x_.rms() >= 0 && y_.rms() >= 0;
  }

  // Power at or under this is no power. A flat record gets the other's rounding errors.
  T power_floor() const { return T(x_.rms() > 0 && y_.rms() > 0 ? kWaveletPowerFloor : kInfinity); }

  // For each row in [first, last), calls use_row(row, for_each_vector). That in turn calls its
  // argument with (n, the products at the samples from n on), for each vector of the record.
  template <class UseRow>
  void for_each_row(size_t first, size_t last, Tasks& tasks, UseRow use_row) {
    size_t next = plan_.first_read(first);
    for (size_t row = first; row < last && keep_going(tasks); ++row) {
      const size_t end = plan_.last_read(row + 1);
      for (; next < end; ++next) {
        smooth_on_grid(next);
        if (!keep_going(tasks)) return;
      }
      const size_t count = sum_box(row);
      use_row(row, [&](auto use) __attribute__((always_inline)) {
        const size_t length = plan_.length, stride = stride_;
        for (size_t n = 0; n < length; n += kRun<T>) {
          auto early = Products<T>::zero(), late = Products<T>::zero();
          for (size_t i = 0; i < count; ++i) {
            parts_[i].spreader->add(parts_[i].grid, stride, n / kRun<T>, early, late);
          }
          use(n, early);
          if (n + lanes < length) use(n + lanes, late);
        }
      });
    }
  }

 private:
  static constexpr size_t lanes = kLanes<T>;

  struct BoxTerm {
    const T* grid;
    T weight;
  };

  // The weighted sum of those rows in a box that share a grid.
  struct BoxPart {
    const T* grid;
    const Spreader<T>* spreader;
  };

  // Row `index` of a buffer that holds rows of products on a grid.
  T* grid_row(Buffer<Vec<T>>& rows, size_t index) {
    return reinterpret_cast<T*>(rows.data()) + index * kProducts * stride_;
  }

  size_t points_smoothed(const SignalFft<T>& fft) const {
    return round_up(spreaders_[0].points_read(fft.size()), kRun<T>);
  }

  void smooth_on_grid(size_t row) {
    const double scale = plan_.rows.scales.values[row], steps = plan_.scale_in_steps(row);
    const SignalFft<T>& fft = plan_.grids.fft(scale);
    const size_t count = points_smoothed(fft);
    const size_t margin = round_up(GridFilter<T>::reach(steps), lanes);
    transform(scale, fft);
    multiply(fft.vectors(), (Spreader<T>::kMargin + margin) / lanes, (count + 2 * margin) / lanes);
    filter_.set_scale(steps);
    filter_(grid_row(products_, 0) + margin, grid_row(box_, row % box_size_), count, stride_);
  }

  // Fills parts_ for the box around `row`, and gives their number.
  size_t sum_box(size_t row) {
    const size_t end = plan_.last_read(row + 1), stride = stride_;
    size_t count = 0;
    for (size_t other = plan_.first_read(row); other < end; ++count) {
      const size_t level = plan_.level(other);
      const SignalFft<T>& fft = plan_.grids.fft(plan_.rows.scales.values[other]);
      size_t terms = 0;
      for (; other < end && plan_.level(other) == level; ++other) {
        terms_[terms++] = {grid_row(box_, other % box_size_),
                           plan_.box_weight(max(row, other) - min(row, other))};
      }
      T* grid = grid_row(sums_, count);
      for (size_t m = 0, points = points_smoothed(fft); m < points; m += lanes) {
        auto sum = Products<T>::zero();
        for (size_t i = 0; i < terms; ++i) {
          sum.add(terms_[i].weight, Products<T>::read(terms_[i].grid + m, stride));
        }
        sum.write(grid + m, stride);
      }
      Spreader<T>& spreader = spreaders_[level % spreaders_.size()];
      spreader.set_grid(fft.size());
      parts_[count] = {grid, &spreader};
    }
    return count;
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
    T* out = grid_row(products_, 0);
    const size_t stride = stride_;
    for (size_t v = 0, at = (period - before % period) % period; v < count; ++v) {
      const ComplexVec<T>&head = z[at ? period - at : 0], &rest = z[period - 1 - at];
      const ComplexVec<T> reflected{shuffle<Reflect>(head.re, rest.re),
                                    shuffle<Reflect>(head.im, rest.im)};
      const ComplexVec<T> wx = reflected + conj(z[at]), wy = times_minus_i(reflected - conj(z[at]));
      const ComplexVec<T> cross = wx * conj(wy);
      Products<T>{norm(wx), norm(wy), cross.re, cross.im}.write(out + v * lanes, stride);
      if (++at == period) at = 0;
    }
  }

  const CrossPlan<T>& plan_;
  size_t box_size_, stride_;
  CosineSeries<T> x_, y_;
  GridFilter<T> filter_;
  Buffer<Spreader<T>> spreaders_;
  Buffer<BoxTerm> terms_;
  Buffer<BoxPart> parts_;
  Buffer<ComplexVec<T>> spectrum_, transform_;
  Buffer<Vec<T>> products_, box_, sums_;  // rows of a grid, product by product
};

}  // namespace pdfast::PDFAST_ISA
