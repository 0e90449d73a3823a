#include "search/background.hpp"

#include <numeric>
#include <utility>

#include "runtime/folds.hpp"

namespace pdfast {
namespace {

using Values = std::vector<float>;

// Up to kSegments places, evenly spread, at which `size` samples were all measured. Each is the
// one of its neighbourhood that bends least, and so is the least likely to hold a pulse.
std::vector<size_t> segment_starts(const Toolkit& tools, size_t length, const float* bends,
                                   const std::vector<Run>& lost, size_t size) {
  std::vector<size_t> all, chosen;
  size_t n = 0;
  const auto take_until = [&](size_t end) {
    for (; n + size <= end; n += size) all.push_back(n);
  };
  for (const Run& run : lost) take_until(run.begin * kBlock), n = run.end * kBlock;
  take_until(length);
  const size_t count = std::min(all.size(), kSegments);
  const auto bend = [&](size_t start) {
    return tools.trace.largest_magnitude(bends + start / kBlock, size / kBlock);
  };
  for (size_t i = 0; i < count; ++i) {
    chosen.push_back(*std::min_element(all.data() + i * all.size() / count,
                                       all.data() + (i + 1) * all.size() / count,
                                       [&](size_t a, size_t b) { return bend(a) < bend(b); }));
  }
  return chosen;
}

// Welch's spectrum, from 0 to the Nyquist frequency, of x / unit. Its mean is the variance. Beyond
// the usual energy a segment has the less say the louder it is, since it holds a pulse.
Values spectrum(Toolkit& tools, const float* x, const std::vector<size_t>& starts, size_t size,
                float unit) {
  Values energies, sum(size);
  for (const size_t n : starts) {
    energies.push_back(1e-20f + tools.trace.dot(x + n, x + n, size, 1 / unit));
  }
  const float usual = kUsualOverQuiet * quantile(energies, 0.25);

  float say = 0;
  for (size_t i = 0; i < starts.size(); i += 2) {
    const size_t other = std::min(i + 1, starts.size() - 1);
    float gains[2]{};
    for (size_t j = i; j <= other; ++j) {
      const float weight = usual / std::max(energies[j], usual);
      say += weight * weight, gains[j - i] = weight / unit;
    }
    tools.search.add_power(tools.fft(size), x + starts[i], x + starts[other], gains, sum.data());
  }
  Values power(size / 2 + 1);
  const float scale = 1 / (2 * say * 0.375f * float(size));  // The taper's mean square is 3/8.
  power[0] = 2 * sum[0] * scale;
  for (size_t k = 1; k < power.size(); ++k) power[k] = (sum[k] + sum[size - k]) * scale;
  return power;
}

// Of a spectrum, which is mirrored at both ends.
Values running_mean(const Values& v, size_t reach) {
  Values mirrored(v.rend() - std::ptrdiff_t(reach + 1), v.rend() - 1), means(v.size());
  mirrored.insert(mirrored.end(), v.begin(), v.end());
  mirrored.insert(mirrored.end(), v.rbegin() + 1, v.rbegin() + std::ptrdiff_t(reach + 2));
  double sum = std::accumulate(&mirrored[0], &mirrored[2 * reach + 1], 0.0);
  for (size_t k = 0; k < means.size(); ++k) {
    means[k] = float(sum * (1 / double(2 * reach + 1)));
    sum += double(mirrored[k + 2 * reach + 1]) - double(mirrored[k]);
  }
  return means;
}

Values notch_gain(const Values& power, float largest) {
  const size_t reach = std::max(power.size() / kNotchNearLags, kLeastFloorReach);
  const float least = 1e-12f * std::max(largest, power.back()) + 1e-30f;
  Values inverse(power.size()), gain(power.size());
  for (size_t k = 0; k < gain.size(); ++k) inverse[k] = least / (power[k] + least);
  const Values inverse_floor = running_mean(inverse, reach);  // F is P's harmonic mean.
  for (size_t k = 0; k < gain.size(); ++k) {
    gain[k] = std::min(1.0f, kLineOverFloor * inverse[k] / inverse_floor[k]);
  }
  const Values mean = running_mean(gain, reach);
  for (size_t k = 0; k < gain.size(); ++k) gain[k] /= mean[k];
  return gain;
}

// The inverse transform of a real, even spectrum.
Values by_lag(Toolkit& tools, const Values& half) {
  const size_t size = 2 * (half.size() - 1);
  Values whole(size), lags(size), unused(size);
  for (size_t k = 0; k < half.size(); ++k) whole[k] = half[k] * (1 / float(size));
  std::reverse_copy(&whole[1], &whole[size / 2], &whole[size / 2 + 1]);
  tools.search.transform(tools.fft(size), whole.data(), unused.data(), lags.data(), unused.data());
  return lags;
}

// Solves R taps = pulse for the Toeplitz matrix of these lags, by Levinson's recursion.
Taps matched_to(const Taps& pulse, const Values& lags) {
  const size_t n = pulse.size();
  double error = lags[0] * (1 + kMatchingRidge), predictor[kMostTaps]{1}, taps[kMostTaps]{};
  for (size_t order = 0; order < n; ++order) {
    double unpredicted = 0, reached = 0;
    for (size_t j = 0; j < order; ++j) {
      unpredicted += predictor[j] * lags[order - j], reached += taps[j] * lags[order - j];
    }
    const double reflection = -unpredicted / error;
    for (size_t j = 0; order > 0 && 2 * j <= order; ++j) {
      const double low = predictor[j], high = predictor[order - j];
      predictor[j] = low + reflection * high, predictor[order - j] = high + reflection * low;
    }
    if (!((error *= 1 - reflection * reflection) > 0)) return pulse;
    const double step = (pulse[order] - reached) / error;
    for (size_t j = 0; j <= order; ++j) taps[j] += step * predictor[order - j];
  }
  const double response = std::inner_product(taps, taps + n, pulse.begin(), 0.0);
  Taps scaled(n);
  for (size_t i = 0; i < n; ++i) scaled[i] = float(taps[i] / response);
  return scaled;
}

// The power that these taps leave of noise with these lags.
double power_through(const Taps& taps, const Values& lags) {
  double power = 0;
  for (size_t i = 0; i < taps.size(); ++i) {
    for (size_t j = 0; j < i; ++j) power += 2.0 * taps[i] * taps[j] * lags[i - j];
    power += double(taps[i]) * taps[i] * lags[0];
  }
  return power;
}

bool is_worthwhile(const Taps& longer, const Taps& shorter, const Values& lags) {
  return !(power_through(shorter, lags) < kWorthwhileGain * power_through(longer, lags));
}

// The shorter of the two filters that are matched to this pulse, unless the longer is worthwhile.
Taps filter_for(const Taps& pulse, const Values& lags) {
  const auto middle = pulse.begin() + (kMostTaps - kShortTaps) / 2;
  const Taps longer = matched_to(pulse, lags);
  const Taps shorter = matched_to(Taps(middle, middle + kShortTaps), lags);
  return is_worthwhile(longer, shorter, lags) ? longer : shorter;
}

Taps sharp_filter(const Values& lags) {
  Taps pulse(kMostTaps);
  pulse[kMostTaps / 2] = 1;
  return filter_for(pulse, lags);
}

Taps round_filter(const Values& lags) {
  // Halving the rate multiplies the power by cos(pi f)^16, which is 16 means of neighbouring lags.
  std::vector<double> smooth;
  for (size_t i = 0; i <= 2 * (kMostTaps - 1) + 16; ++i)
    smooth.push_back(lags[i < 8 ? 8 - i : i - 8]);
  for (size_t pass = 0; pass < 16; ++pass) {
    for (size_t i = 0; i + 1 < smooth.size(); ++i) smooth[i] = (smooth[i] + smooth[i + 1]) / 2;
  }
  Values halved;
  Taps round(kMostTaps);
  for (size_t i = 0; i < round.size(); ++i) {
    halved.push_back(float(smooth[2 * i]));
    const float from_middle = (float(i) - float(round.size() / 2)) / kRoundPulseDeviation;
    round[i] = std::exp(-std::min(from_middle * from_middle / 2, 50.0f));
  }
  return filter_for(round, halved);
}

void apply_notch(Toolkit& tools, const Values& notch, float* x, size_t length, float* out) {
  const size_t reach = notch.size() / 2, size = kNotchFftReaches * reach,
               block = 2 * (size - 2 * reach);
  Floats memory(2 * size);
  float *gain = memory.data(), *zeros = gain + size;
  std::fill_n(gain, 2 * size, 0.0f);
  for (size_t i = 0; i <= reach; ++i)
    gain[i] = gain[i ? size - i : 0] = notch[reach + i] / float(size);
  tools.search.transform(tools.fft(size), gain, zeros, gain, zeros);
  std::fill(x + length, x + whole_parts(length, block) * block + reach, 0.0f);
  tools.search.convolve(tools.fft(size), x, length, gain, reach, out);
}

// Evenly spaced pulses make lines too. They are pulses, and no background, if they stand out
// without the notch: as they are, or sharpened. It takes most of the segments to show that.
bool lines_are_pulses(const Toolkit& tools, const float* x, const float* cleaned,
                      const std::vector<size_t>& starts, size_t size, const Taps& matched) {
  size = std::min(size, kTrainSamples) - kMostTaps;
  Values lines(size + kMostTaps + 2 * kTraceSlack), sharp(lines), some(64 + kTraceSlack);
  const auto deviation = [&](const float* values) {
    for (size_t i = 0; i < 64; ++i) some[i] = std::abs(values[i * size / 64]);
    return kMedianToDeviation * tools.median(some.data(), 64);
  };
  size_t votes = 0, voters = 0;
  for (size_t i = 0; i < starts.size(); i += 3, ++voters) {
    const float* from = x + starts[i];
    for (size_t n = 0; n < size + kMostTaps; ++n) lines[n] = from[n] - cleaned[starts[i] + n];
    const float plain = tools.trace.largest_magnitude(lines.data(), size) / deviation(from);
    tools.filter(from + kMostTaps / 2, matched, size, sharp.data());
    const float noise = deviation(sharp.data());
    tools.filter(lines.data() + kMostTaps / 2, matched, size, sharp.data());
    votes += plain > kTrainPlainDeviations ||
             tools.trace.largest_magnitude(sharp.data(), size) > kTrainSharpDeviations * noise;
  }
  return 2 * votes > voters;
}

}  // namespace

Background fit_background(Toolkit& tools, float* x, size_t length, const float* bends,
                          const std::vector<Run>& lost, float* cleaned) {
  size_t size = kLongestSegment;
  std::vector<size_t> starts;
  while ((starts = segment_starts(tools, length, bends, lost, size)).size() < kFewestSegments &&
         size > kShortestSegment) {
    size /= 2;
  }
  float unit = 0;  // So that squares neither overflow nor vanish.
  for (const size_t n : starts) unit = std::max(unit, tools.trace.largest_magnitude(x + n, size));
  if (!std::isnormal(unit)) return {};

  const Values power = spectrum(tools, x, starts, size, unit);
  const Values lags = by_lag(tools, power);
  const Taps sharp = sharp_filter(lags);
  const auto unnotched = [&] {
    return Background{is_worthwhile(sharp, {1}, lags) ? sharp : Taps{}, round_filter(lags), {}};
  };
  if (starts.size() < kFewestSegments) return unnotched();
  const size_t bins = power.size();
  const Values gain = notch_gain(power, tools.trace.largest_magnitude(power.data(), bins - 1));
  Values rest(bins), lines(bins);
  for (size_t k = 0; k < bins; ++k) {
    rest[k] = power[k] * gain[k] * gain[k], lines[k] = power[k] * (1 - gain[k]) * (1 - gain[k]);
  }
  const double lines_sum = sum_of(bins, [&](size_t k) { return lines[k]; });
  const double rest_sum = sum_of(bins, [&](size_t k) { return rest[k]; });
  if (!(lines_sum > rest_sum)) return unnotched();

  const auto rms = [&](double sum) { return unit * float(std::sqrt(sum / double(rest.size()))); };
  // There is no sharp filter: after the notch, the round one finds measured pulses better.
  Background notched{
      {}, round_filter(by_lag(tools, rest)), Values(size + 1), rms(lines_sum), rms(rest_sum)};
  const Values response = by_lag(tools, gain);
  for (size_t i = 0; i <= size / 2; ++i) {
    notched.notch[size / 2 + i] = notched.notch[size / 2 - i] =
        response[i] / (i == size / 2 ? 2 : 1);
  }
  apply_notch(tools, notched.notch, x, length, cleaned);
  return lines_are_pulses(tools, x, cleaned, starts, size, sharp) ? unnotched() : notched;
}

}  // namespace pdfast
