#include "sync/wave.hpp"

#include "runtime/folds.hpp"

namespace pdfast {
namespace {

constexpr size_t kGuessPoints = 1024, kGuessPadding = 4, kMostHarmonics = 4;

// cos and sin of n `angle`, by doubling the known part again and again.
void fill_wave(double angle, size_t count, double* cosines, double* sines) {
  cosines[0] = 1, sines[0] = 0;
  for (size_t known = 1; known < count; known *= 2) {
    const double c = std::cos(angle * double(known)), s = std::sin(angle * double(known));
    for (size_t n = 0; n < std::min(known, count - known); ++n) {
      cosines[known + n] = cosines[n] * c - sines[n] * s;
      sines[known + n] = sines[n] * c + cosines[n] * s;
    }
  }
}

// Least squares with an offset and the first odd harmonics.
class SineFit {
 public:
  SineFit(Voltage voltage, size_t harmonics)
      : count_(voltage.size), terms_(2 * harmonics + 1), rows_((terms_ + 1) * count_, 1.0) {
    const double mean = voltage.mean(), swing = voltage.swing();
    for (size_t n = 0; n < count_; ++n) row(terms_)[n] = (voltage[n] - mean) / swing;
  }

  // The best of a few numbers of cycles, and then ever closer parabolas.
  Sine best_between(double low, double high) {
    const double step = (high - low) / 6;
    double best = low, most = -1;
    for (int i = 0; i <= 6; ++i) {
      if (const double share = at(low + i * step).share; share > most) {
        most = share, best = low + i * step;
      }
    }
    for (const double reach : {step / 2, step / 16, step / 256}) {
      const double left = at(best - reach).share, right = at(best + reach).share;
      if (const double bend = 2 * at(best).share - left - right; bend > 0) {
        best += std::clamp(reach * (right - left) / (2 * bend), -step, step);
      }
    }
    return at(std::clamp(best, low, high));
  }

 private:
  // Sines and cosines in turn, then ones, and then the voltage.
  double* row(size_t i) { return &rows_[i * count_]; }

  Sine at(double cycles) {
    const double period = double(count_) / cycles;
    for (size_t i = 0; i + 1 < terms_; i += 2) {
      fill_wave(kTurn * double(i + 1) / period, count_, row(i + 1), row(i));
    }
    // The upper half of the normal equations. Elimination leaves the residue in the last corner.
    double m[2 * kMostHarmonics + 2][2 * kMostHarmonics + 2], weights[2 * kMostHarmonics + 1];
    for (size_t i = 0; i <= terms_; ++i) {
      for (size_t j = i; j <= terms_; ++j) {
        m[i][j] = sum_of(count_, [a = row(i), b = row(j)](size_t n) { return a[n] * b[n]; });
      }
    }
    const double energy = m[terms_][terms_];
    for (size_t i = 0; i < terms_; ++i) {
      m[i][i] += 1e-10 * double(count_);  // A harmonic may alias onto another.
      for (size_t k = i + 1; k <= terms_; ++k) {
        for (size_t j = k; j <= terms_; ++j) m[k][j] -= m[i][k] / m[i][i] * m[i][j];
      }
    }
    for (size_t i = terms_; i-- > 0;) {
      weights[i] =
          -std::inner_product(m[i] + i + 1, m[i] + terms_, weights + i + 1, -m[i][terms_]) /
          m[i][i];
    }
    const double rising = -std::atan2(weights[1], weights[0]) / kTurn * period;
    return {period, rising, 1 - m[terms_][terms_] / energy};
  }

  size_t count_, terms_;
  std::vector<double> rows_;
};

// The number of cycles at which the spectrum peaks, or 0 if that peak is far too weak for a fit.
double likeliest_cycles(Toolkit& tools, Voltage voltage) {
  constexpr size_t size = kGuessPoints * kGuessPadding;
  const size_t step = whole_parts(voltage.size, kGuessPoints), points = voltage.size / step;
  const double mean = voltage.mean(), deviation = std::sqrt(voltage.variance());
  std::vector<float> re(size), im(size);
  for (size_t i = 0; i < points; ++i) {
    re[i] = float((voltage.part(i * step, (i + 1) * step).mean() - mean) / deviation);
  }
  tools.search.transform(tools.fft(size), re.data(), im.data(), re.data(), im.data());
  for (size_t k = 0; k <= size / 2; ++k) re[k] = re[k] * re[k] + im[k] * im[k];
  const auto top = std::max_element(re.begin(), re.begin() + size / 2 + 1);
  if (!(2 * *top > kLeastSineShare / 3 * double(points * points))) return 0;
  return double(top - re.begin()) * double(voltage.size) / double(size * step);
}

// The level that the wave swings about, also while it grows or decays.
double middle_of(Voltage voltage, double period) {
  const size_t length = size_t(std::lround(period));
  if (double(voltage.size) < 1.6 * double(length)) return (voltage.high() + voltage.low()) / 2;
  // Of three crests in a row, the middle one lies opposite the mean of the others.
  const Voltage half = voltage.part(0, length / 2 + 1);
  const double mean = voltage.mean(), high = half.high(), low = half.low();
  bool is_up = high - mean >= mean - low;
  size_t first = size_t(std::find(half.begin(), half.end(), is_up ? high : low) - half.begin());
  if (first < length / 16) is_up = !is_up, first += length / 2;  // That crest may be cut off.
  const auto crest = [&](size_t n, bool up) {
    const size_t from = before(first + (2 * n + 3) * length / 4, length);
    const Voltage around = voltage.part(from, from + length / 2);
    return up ? around.high() : around.low();
  };
  return ((crest(0, is_up) + crest(2, is_up)) / 2 + crest(1, !is_up)) / 2;
}

}  // namespace

double Voltage::mean() const {
  return sum_of(size, [&](size_t n) { return values[n]; }) / double(size);
}

double Voltage::variance() const {
  const auto square = [&, middle = mean()](size_t n) {
    return (values[n] - middle) * (values[n] - middle);
  };
  return sum_of(size, square) / double(size);
}

double Voltage::low() const {
  return folded(
      size, INFINITY, [&](size_t n) { return values[n]; },
      [](double a, double b) { return std::min(a, b); });
}

double Voltage::high() const {
  return folded(
      size, -INFINITY, [&](size_t n) { return values[n]; },
      [](double a, double b) { return std::max(a, b); });
}

std::optional<Sine> fit_sine(Toolkit& tools, Voltage voltage, double shortest, double longest,
                             double fewest) {
  if (double(voltage.size) < shortest / 2 || !(voltage.swing() > 0)) return std::nullopt;
  const double guess = likeliest_cycles(tools, voltage);
  // Over a cycle, the guess is not so far off.
  if (guess == 0 || fewest > std::max(guess + 0.3, 1.0)) return std::nullopt;
  const Sine sine = SineFit(voltage, 1).best_between(std::max(guess - 0.5, 0.1), guess + 0.5);
  const bool fits = sine.share >= kLeastSineShare && double(voltage.size) >= fewest * sine.period;
  if (!(fits && shortest <= sine.period && sine.period <= longest)) return std::nullopt;
  return sine;
}

Sine with_harmonics(Voltage voltage, const Sine& sine) {
  const double cycles = double(voltage.size) / sine.period;
  return SineFit(voltage, kMostHarmonics).best_between(0.9 * cycles, 1.1 * cycles);
}

double two_level_share(Voltage voltage) {
  const double mean = voltage.mean(), count = double(voltage.size);
  const double share =
      sum_of(voltage.size, [&](size_t n) { return double(voltage[n] > mean); }) / count;
  if (!(0 < share && share < 1)) return 0;
  const double above =
      sum_of(voltage.size, [&](size_t n) { return std::max(voltage[n] - mean, 0.0); }) / count;
  return above * above / (share * (1 - share) * voltage.variance());
}

double growth_of(Voltage voltage, double period) {
  const size_t length = size_t(std::lround(period));
  if (double(voltage.size) < 1.4 * double(length)) return 0;
  const double first = voltage.part(0, length).variance() + 1e-300;
  const double last = voltage.part(voltage.size - length, voltage.size).variance() + 1e-300;
  return std::log(last / first) / 2 * double(length) / double(voltage.size - length);
}

std::vector<double> rising_crossings(Voltage voltage, double period) {
  const size_t width = std::max<size_t>(size_t(std::lround(period / 8)), 1);
  if (voltage.size <= width) return {};
  std::vector<double> sums(voltage.size - width + 1), crossings;  // of `width` samples each
  for (size_t n = 1; n < sums.size(); ++n) {
    sums[n] = sums[n - 1] + (voltage[n + width - 1] - voltage[n - 1]);
  }
  const Voltage smooth{sums.data(), sums.size()};
  const double middle = middle_of(smooth, period), clear = smooth.swing() / 10;
  // A Schmitt trigger: a rise counts once, from well below the middle to well above it.
  for (size_t low = 0;;) {
    while (low < smooth.size && !(smooth[low] < middle - clear)) ++low;
    size_t high = low;
    for (; high < smooth.size && !(smooth[high] > middle + clear); ++high) {
      if (smooth[high] < middle - clear) low = high;
    }
    if (high == smooth.size) return crossings;
    double sum = 0, count = 0;
    for (; low < high; ++low) {
      if (!(smooth[low] <= middle && smooth[low + 1] > middle)) continue;
      sum += double(low) + (middle - smooth[low]) / (smooth[low + 1] - smooth[low]), ++count;
    }
    crossings.push_back(sum / count + double(width - 1) / 2);
  }
}

SyncFault fault_of_cycle(Voltage cycle, double growth) {
  const size_t count = cycle.size;
  std::vector<double> wave(2 * count);
  const auto harmonic = [&](int k) {
    fill_wave(kTurn * k / double(count), count, &wave[0], &wave[count]);
    return std::hypot(sum_of(count, [&](size_t n) { return cycle[n] * wave[n]; }),
                      sum_of(count, [&](size_t n) { return cycle[n] * wave[count + n]; }));
  };
  const double first = harmonic(1), second = harmonic(2);
  if (second > kMostEven * first) {
    // Noise gives each harmonic about this much. A ramp or a decay makes the half-cycles differ
    // too.
    std::vector<float> steps(count - 1);
    for (size_t n = 0; n + 1 < count; ++n)
      steps[n] = float(std::abs(cycle[n + 1] - cycle[n]) / second);
    const double noise = 1.5 * quantile(steps, 0.5) * second * std::sqrt(double(count) / 2);
    const double most = (two_level_share(cycle) > kSquareShare ? kMostEvenOfSquare : kMostEven) +
                        std::min(std::abs(growth), 1.0) / 3;
    if (second > most * first + 3 * noise) return SyncFault::uneven;
  }
  const double level = std::abs(cycle.mean()) * double(count);
  return 2 * first < kLeastOverOffset * level ? SyncFault::ripple : SyncFault::none;
}

bool is_clipped(Voltage cycle) {
  const double low = cycle.low(), high = cycle.high(), depth = kFlatDepth * (high - low);
  const auto is_flat = [&](double top) {
    const auto within = [&](double reach) {
      return sum_of(cycle.size, [&](size_t n) { return double(std::abs(cycle[n] - top) < reach); });
    };
    const double on_top = within(depth);
    return on_top > std::max(kFlatTime * double(cycle.size), 4.0) &&
           on_top > kFlatShare * within(4 * depth);
  };
  const bool is_full = std::sqrt(cycle.variance()) > kClippedRms * (high - low) / 2;
  return (is_full || is_flat(low) || is_flat(high)) && two_level_share(cycle) < kTrueSquareShare;
}

}  // namespace pdfast
