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
        filter_(plan.most(&FilterShape<T>::taps), plan.most(&FilterShape<T>::inputs)),
        spreaders_(plan.box_levels()),
        terms_(box_size_),
        parts_(spreaders_.size()),
        spectrum_(max(plan.grids.finest().vectors(), plan.cosines.convolution.work_vectors())),
        transform_(spectrum_.size()),
        stride_(plan.most(&FilterShape<T>::outputs)),
        box_(box_size_ * stride_),
        scratch_(max(parts_.size() * stride_, plan.most(&FilterShape<T>::span) / lanes)) {
    for (size_t i = 0; i < spreaders_.size(); ++i) {
      spreaders_[i] = Spreader<T>(Segments<T>::lane_samples(plan.length));
    }
  }

  // False if the pair is not finite. Each record is scaled to variance 1.
  bool load(const Samples& x, const Samples& y, size_t pair) {
    x_.analyse(x, pair, spectrum_.data(), transform_.data());
    y_.analyse(y, pair, spectrum_.data(), transform_.data());
    return x_.rms() >= 0 && y_.rms() >= 0;
  }

  // Power at or under this is no power. A flat record gets the other's rounding errors.
  T power_floor() const { return T(x_.rms() > 0 && y_.rms() > 0 ? kWaveletPowerFloor : kInfinity); }

  // For each row in [first, last), calls use_row(row, for_each_sample). That in turn calls its
  // argument with (j, the products at sample j of each lane), for each j.
  template <class UseRow>
  void for_each_row(size_t first, size_t last, Tasks& tasks, UseRow use_row) {
    size_t next = plan_.first_read(first);
    for (size_t row = first; row < last && keep_going(tasks); ++row) {
      const size_t end = plan_.last_read(row + 1);
      for (; next < end; ++next) {
        smooth_on_grid(next);
        if (!keep_going(tasks)) return;
      }
      part_count_ = sum_box(row);
      use_row(row, [&](auto use) __attribute__((always_inline)) {
        const BoxPart *parts = parts_.data(), *end = parts + part_count_;
        for (size_t j = 0, samples = Segments<T>::lane_samples(plan_.length); j < samples;
             j += kRun) {
          auto early = Products<T>::zero(), late = Products<T>::zero();
          for (const BoxPart* part = parts; part != end; ++part) {
            part->spreader->add(part->points, j, early, late);
          }
          use(j, early);
          use(j + 1, late);
        }
      });
    }
  }

  // Inside use_row: whether |phase| is sure to be under 90 degrees all along the row. That follows
  // if it is so at every point, because the samples are sums of points with positive weights.
  bool all_in_phase() const {
    for (size_t i = 0; i < part_count_; ++i) {
      for (size_t m = 0; m < parts_[i].count; ++m) {
        if (any(parts_[i].points[m].cross_re <= 0)) return false;
      }
    }
    return true;
  }

 private:
  static constexpr size_t lanes = kLanes<T>;

  struct BoxTerm {
    const Products<T>* points;
    T weight;
  };

  // The weighted sum of those rows in a box that share a grid.
  struct BoxPart {
    const Products<T>* points;
    size_t count;
    const Spreader<T>* spreader;
  };

  Products<T>* box_row(size_t row) { return box_.data() + row % box_size_ * stride_; }

  void smooth_on_grid(size_t row) {
    const SignalFft<T>& fft = plan_.fft(row);
    const FilterShape<T> shape = plan_.filter(row);
    T* products = reinterpret_cast<T*>(scratch_.data());
    transform(plan_.rows.scales.values[row], fft);
    multiply(fft.vectors(), shape.before / lanes, shape.span / lanes, products);
    filter_(shape, products, box_row(row));
  }

  // Fills parts_ for the box around `row`, and gives their number.
  size_t sum_box(size_t row) {
    const size_t end = plan_.last_read(row + 1);
    size_t count = 0;
    for (size_t other = plan_.first_read(row); other < end; ++count) {
      const size_t level = plan_.level(other);
      const Segments<T> segments = plan_.segments(other);
      BoxTerm *const terms = terms_.data(), *last = terms;
      for (; other < end && plan_.level(other) == level; ++other) {
        *last++ = {box_row(other), plan_.box_weight(max(row, other) - min(row, other))};
      }
      Products<T>* sums = scratch_.data() + count * stride_;
      const size_t points = Segments<T>::kInLane * Spreader<T>::points_read(segments);
      for (size_t m = 0; m < points; m += kRun) {
        auto early = Products<T>::zero(), late = Products<T>::zero();
        for (const BoxTerm* term = terms; term != last; ++term) {
          early.add(term->weight, term->points[m]);
          late.add(term->weight, term->points[m + 1]);
        }
        early.write(sums[m]);
        late.write(sums[m + 1]);
      }
      Spreader<T>& spreader = spreaders_[level % spreaders_.size()];
      spreader.set_grid(segments);
      parts_[count] = {sums, points, &spreader};
    }
    return count;
  }

  // Both spectra are real, so one FFT serves both: Z[-m] = (Wx[m] + i Wy[m]) / 2.
  void transform(double scale, const SignalFft<T>& fft) {
    const size_t bins = morlet_bins<T>(scale, plan_.length), count = ceil_div(bins, lanes);
    const auto put = [z = spectrum_.data(), x = &x_[0], y = &y_[0]](size_t v, Vec<T> wavelet) {
      z[v] = scaled(ComplexVec<T>{x[v], y[v]}, wavelet * T(0.5));
    };
    for_each_morlet<T>(scale, plan_.length, bins, put);
    fft(spectrum_.data(), count, transform_.data());
  }

  // Each product in turn at `count` vectors of the periodic grid, from `before` before point 0.
  void multiply(size_t period, size_t before, size_t count, T* out) {
    const ComplexVec<T>* z = transform_.data();
    for (size_t v = 0, at = (period - before % period) % period; v < count; ++v) {
      const ComplexVec<T>&head = z[at ? period - at : 0], &rest = z[period - 1 - at];
      const ComplexVec<T> reflected{shuffle<Reflect>(head.re, rest.re),
                                    shuffle<Reflect>(head.im, rest.im)};
      const ComplexVec<T> wx = reflected + conj(z[at]), wy = times_minus_i(reflected - conj(z[at]));
      const ComplexVec<T> cross = wx * conj(wy);
      store(out + v * lanes, norm(wx));
      store(out + (count + v) * lanes, norm(wy));
      store(out + (2 * count + v) * lanes, cross.re);
      store(out + (3 * count + v) * lanes, cross.im);
      if (++at == period) at = 0;
    }
  }

  const CrossPlan<T>& plan_;
  size_t box_size_, part_count_ = 0;
  CosineSeries<T> x_, y_;
  GridFilter<T> filter_;
  Buffer<Spreader<T>> spreaders_;
  Buffer<BoxTerm> terms_;
  Buffer<BoxPart> parts_;
  Buffer<ComplexVec<T>> spectrum_, transform_;
  size_t stride_;
  Buffer<Products<T>> box_;
  // It holds a row's products before the filter, and then a box's sums, to spare the cache.
  Buffer<Products<T>> scratch_;
};

}  // namespace pdfast::PDFAST_ISA
