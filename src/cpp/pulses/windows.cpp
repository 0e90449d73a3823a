#include "pulses/windows.hpp"

#include <numeric>

#include "search/span.hpp"

namespace pdfast {
namespace {

void level_window(const KernelSet& kernels, const Samples& x, size_t row, float* out) {
  const size_t length = x.length, edge = std::max<size_t>(length / kBaselineShare, 1);
  double means[2];
  kernels.trace.row_means({row_start(x, row), x.type, 2, edge,
                           std::ptrdiff_t(length - edge) * x.sample_stride, x.sample_stride},
                          means);
  const double slope = (means[1] - means[0]) / double(std::max<size_t>(length - edge, 1));
  kernels.trace.subtract_line(x, row, 0, length, means[0] - slope * double(edge - 1) / 2, slope,
                              out);
}

void take_fingerprint(const Samples& x, size_t row, WindowFigures& figures) {
  const size_t step = std::max<size_t>(x.length / kFingerprintSamples, 1);
  std::uint64_t hash = 0, last = 0, changes = 0;
  visit_sample_type(x.type, [&](auto sample) {
    for (size_t i = 0; i < std::min(x.length, kFingerprintSamples); ++i) {
      const double value = double(sample_at<decltype(sample)>(x, row, i * step));
      std::uint64_t bits;
      std::memcpy(&bits, &value, sizeof bits);
      hash = (hash << 7 | hash >> 57) + (bits ^ bits >> 29) * 0x9E3779B97F4A7C15;
      changes += i > 0 && bits != last, last = bits;
    }
  });
  figures.fingerprint = hash, figures.changes = float(changes);
}

// Calls work(rows) for runs of rows, with the state that `start` makes on each thread.
template <class Start>
void for_runs_of_rows(const Samples& x, double operations, const Execution& execution,
                      const Start& start) {
  const size_t each = std::max<size_t>(kSamplesPerTask / x.length / 16 * 16, 1);
  in_parallel(execution, whole_parts(x.rows, each), operations * double(x.rows * x.length),
              [&](Tasks& tasks) {
                auto work = start(std::min(each, x.rows));
                for (size_t i; next_task(tasks, i);)
                  work(Run{i * each, std::min((i + 1) * each, x.rows)});
              });
}

// Windows that hold two pulses would pass for a source with the pattern of either.
void fade_neighbours(float* x, size_t count, float place, float before, float after) {
  if (!(kOwnShare * before < place || kOwnShare * after < float(count - 1) - place)) return;
  const float back = -1 / before, on = 1 / after;
  for (int n = 0; n < int(count); ++n) {
    const float offset = float(n) - place, way = std::max(offset * back, offset * on);
    const float left = (kFadedShare - way) * (1 / (kFadedShare - kOwnShare));
    x[n] *= (std::abs(left) - std::abs(left - 1) + 1) / 2;  // held from 0 to 1
  }
}

}  // namespace

void level_windows(const KernelSet& kernels, const Samples& windows, float* out) {
  for (size_t row = 0; row < windows.rows; ++row)
    level_window(kernels, windows, row, out + row * windows.length);
}

void measure_windows(const KernelSet& kernels, const Samples& windows, WindowFigures* figures,
                     const Execution& execution) {
  for_runs_of_rows(windows, 40, execution, [&](size_t) {
    return [&, levelled = std::vector<float>(windows.length + kTraceSlack)](Run rows) mutable {
      for (size_t row = rows.begin; row < rows.end; ++row) {
        kernels.windows.range(windows, row, figures[row]);
        take_fingerprint(windows, row, figures[row]);
        level_window(kernels, windows, row, levelled.data());
        kernels.windows.measure(levelled.data(), windows.length, figures[row]);
      }
    };
  });
}

void shapes_of(const KernelSet& kernels, const Samples& windows, const ShapePlan& plan,
               float* shapes, const Execution& execution) {
  const size_t delay = plan.taps.size() - 1, length = windows.length - delay, bins = length / 2 + 1;
  const size_t bands = plan.starts.size(), count = windows.rows;
  for_runs_of_rows(windows, 150, execution, [&](size_t most) {
    return [&, levelled = std::vector<float>(windows.length + kTraceSlack),
            block = Floats(most * length + kTraceSlack),
            spectra = Floats(most * bins)](Run rows) mutable {
      for (size_t row = rows.begin; row < rows.end; ++row) {
        float* x = block.data() + (row - rows.begin) * length;
        level_window(kernels, windows, row, delay ? levelled.data() : x);
        if (delay)
          kernels.search.correlate(levelled.data(), plan.taps.data(), delay + 1, length, x);
        if (const double* at = plan.neighbours) {
          fade_neighbours(x, length, float(at[row] - double(delay)), float(at[count + row]),
                          float(at[2 * count + row]));
        }
      }
      const auto bytes = std::ptrdiff_t(sizeof(float));
      kernels.float32.psd({reinterpret_cast<const char*>(block.data()), SampleType::f32,
                           rows.size(), length, std::ptrdiff_t(length) * bytes, bytes},
                          spectra.data(), {1, nullptr});
      for (size_t row = rows.begin; row < rows.end; ++row) {
        const float* power = spectra.data() + (row - rows.begin) * bins + 1;
        for (size_t band = 0; band < bands; ++band) {
          const size_t end = band + 1 < bands ? plan.starts[band + 1] : bins - 1;
          shapes[row * bands + band] =
              std::sqrt(std::accumulate(power + plan.starts[band], power + end, 0.0f));
        }
      }
    };
  });
}

}  // namespace pdfast
