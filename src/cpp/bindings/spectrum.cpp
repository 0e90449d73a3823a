#include <pybind11/stl.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <optional>
#include <tuple>

#include "bindings/arrays.hpp"
#include "tuning.hpp"

namespace pdfast {
namespace {

using std::size_t;

// Keeps a view's arrays alive.
struct ViewArrays {
  static ViewArrays bands(const Doubles& gain, const Integers& edges) {
    return {ViewKind::bands, gain, edges, {}};
  }

  static ViewArrays transient(const Doubles& gain, const Doubles& filter) {
    return {ViewKind::transient, gain, {}, filter};
  }

  ViewKind kind;
  Doubles gain;
  Integers edges;
  Doubles filter;
};

// The view, the support vectors, sigma and the weights.
using SupportFields = std::tuple<ViewArrays, Doubles, double, Doubles>;

bool bands_fit(const Integers& edges, size_t bins, size_t length) {
  const std::int64_t *first = edges.data(), *end = first + edges.size();
  return bins > 0 && size_t(edges.size()) == bins + 1 && *first >= 0 &&
         size_t(end[-1]) <= length / 2 + 1 &&
         std::adjacent_find(first, end, std::greater_equal()) == end;
}

bool profile_fits(size_t taps, size_t bins, size_t length) {
  return taps > 0 && bins % 2 == 1 && bins <= kMostTransientBins &&
         taps + (size_t{1} << bins / 2) <= length + 1;
}

View view_of(const ViewArrays& arrays, size_t length) {
  const auto bins = size_t(arrays.gain.size()), taps = size_t(arrays.filter.size());
  require(arrays.kind == ViewKind::bands ? bands_fit(arrays.edges, bins, length)
                                         : profile_fits(taps, bins, length),
          "the view does not fit pulses of this length");
  return {arrays.kind, bins, arrays.gain.data(), arrays.edges.data(), arrays.filter.data(), taps};
}

Support support_of(const SupportFields& fields, size_t length) {
  const auto& [view_fields, vectors, sigma, weights] = fields;
  const View view = view_of(view_fields, length);
  require(vectors.ndim() == 2 && vectors.size() > 0 && size_t(vectors.shape(1)) == view.bins,
          "the support vectors do not fit the view");
  require(weights.ndim() == 2 && weights.shape(1) == vectors.shape(0),
          "the weights do not fit the support vectors");
  require(sigma > 0, "sigma must be positive");
  return {view,  vectors.data(), size_t(vectors.shape(0)),
          sigma, weights.data(), size_t(weights.shape(0))};
}

py::array psd(const py::array& array, size_t threads) {
  const Samples pulses = view_samples(array);
  return in_precision(fits_float32(pulses), [&](const auto& kernels, auto real) -> py::array {
    py::array_t<decltype(real)> spectra({pulses.rows, pulses.length / 2 + 1});
    without_gil(kernels.psd, pulses, spectra.mutable_data(), execution_on(threads));
    return std::move(spectra);
  });
}

Doubles view_pulses(const py::array& array, const ViewArrays& fields, size_t threads) {
  const Samples pulses = view_samples(array);
  const View view = view_of(fields, pulses.length);
  Doubles values({pulses.rows, view.bins});
  without_gil(active_instruction_set().kernels->view_pulses, pulses, view, values.mutable_data(),
              execution_on(threads));
  return values;
}

py::array gram(const py::array& rows, const std::optional<py::array>& columns, double sigma,
               size_t threads) {
  const Samples p = view_samples(rows), q = view_samples(columns.value_or(rows));
  require(p.length == q.length, "the spectra differ in length");
  return in_precision(fits_float32(p) && fits_float32(q),
                      [&](const auto& kernels, auto real) -> py::array {
                        py::array_t<decltype(real)> matrix({p.rows, q.rows});
                        without_gil(kernels.gram, p, columns ? &q : nullptr, sigma,
                                    matrix.mutable_data(), execution_on(threads));
                        return std::move(matrix);
                      });
}

// A batch of one task needs no threads, and is over before Ctrl-C would be looked for.
Execution execution_for(const Samples& pulses, size_t threads) {
  const bool brief = threads > 0 && pulses.rows * pulses.length <= kSamplesPerTask;
  return brief ? Execution{1, nullptr} : execution_on(threads);
}

// A plan for each precision, made when it is first needed. That happens under the GIL, so neither
// another thread nor a fork can find one half made.
class LazyPlans {
 public:
  LazyPlans(std::vector<SupportFields> fields, size_t length)
      : fields_(std::move(fields)), length_(length) {
    require(!supports().empty(), "there are no views");
  }

  std::vector<Support> supports() const {
    std::vector<Support> each;
    for (const SupportFields& fields : fields_) each.push_back(support_of(fields, length_));
    return each;
  }

  // Calls use(kernels, plan) in the precision that suits the pulses.
  template <class Use>
  auto with_plan(const Samples& pulses, const Use& use) {
    require(pulses.length == length_, "the model does not fit pulses of this length");
    const bool float32 = fits_float32(pulses);
    return in_precision(float32, [&](const auto& kernels, auto) {
      Owner& plan = float32 ? float32_ : float64_;
      if (!plan) {
        plan =
            Owner(kernels.make_plan(supports().data(), fields_.size(), length_), kernels.free_plan);
      }
      return use(kernels, *plan);
    });
  }

 private:
  using Owner = std::unique_ptr<ScorePlan, void (*)(ScorePlan*)>;

  std::vector<SupportFields> fields_;
  size_t length_;
  Owner float32_{nullptr, nullptr}, float64_{nullptr, nullptr};
};

class OneClassPlan {
 public:
  OneClassPlan(std::vector<SupportFields> fields, const Doubles& offsets, const Doubles& scales,
               size_t length)
      : plans_(std::move(fields), length) {
    const std::vector<Support> supports = plans_.supports();
    require(size_t(offsets.size()) == supports.size() && scales.size() == offsets.size(),
            "each view takes one offset and one scale");
    for (size_t i = 0; i < supports.size(); ++i) {
      const Threshold threshold{offsets.data()[i], scales.data()[i]};
      require(
          std::isfinite(threshold.offset) && std::isnormal(threshold.scale) && threshold.scale > 0,
          "offsets must be finite, and scales finite and positive");
      require(supports[i].sums == 1, "a one-class model has one row of weights");
      thresholds_.push_back(threshold);
    }
  }

  Doubles scores(const py::array& array, bool least_only, size_t threads) {
    const Samples pulses = view_samples(array);
    Doubles scores = least_only ? Doubles(pulses.rows) : Doubles({pulses.rows, thresholds_.size()});
    plans_.with_plan(pulses, [&](const auto& kernels, const ScorePlan& plan) {
      without_gil(kernels.one_class_scores, plan, pulses, thresholds_.data(), least_only,
                  scores.mutable_data(), execution_for(pulses, threads));
    });
    return scores;
  }

  py::tuple screen(const py::array& array, double level, size_t threads) {
    const Samples pulses = view_samples(array);
    require(!std::isnan(level), "the level must be a number, not NaN");
    Doubles scores(pulses.rows);
    const size_t full_sums = plans_.with_plan(pulses, [&](const auto& kernels, ScorePlan& plan) {
      kernels.prepare_screen(plan);
      return without_gil(kernels.screen, plan, pulses, thresholds_.data(), level,
                         scores.mutable_data(), execution_for(pulses, threads));
    });
    return py::make_tuple(scores, full_sums);
  }

 private:
  LazyPlans plans_;
  std::vector<Threshold> thresholds_;
};

class KernelSumPlan {
 public:
  KernelSumPlan(const SupportFields& fields, size_t length)
      : plans_({fields}, length), count_(plans_.supports()[0].sums) {}

  Doubles sums(const py::array& array, size_t threads) {
    const Samples pulses = view_samples(array);
    Doubles sums({pulses.rows, count_});
    plans_.with_plan(pulses, [&](const auto& kernels, const ScorePlan& plan) {
      without_gil(kernels.kernel_sums, plan, pulses, sums.mutable_data(),
                  execution_for(pulses, threads));
    });
    return sums;
  }

 private:
  LazyPlans plans_;
  size_t count_;
};

}  // namespace

void bind_spectrum(py::module_& module) {
  py::class_<ViewArrays>(module, "View")
      .def_static("bands", ViewArrays::bands)
      .def_static("transient", ViewArrays::transient);
  module.def("psd", psd);
  module.def("view_pulses", view_pulses);
  module.def("gram", gram);
  py::class_<OneClassPlan>(module, "OneClassPlan")
      .def(py::init<std::vector<SupportFields>, const Doubles&, const Doubles&, size_t>())
      .def("scores", &OneClassPlan::scores)
      .def("screen", &OneClassPlan::screen);
  py::class_<KernelSumPlan>(module, "KernelSumPlan")
      .def(py::init<const SupportFields&, size_t>())
      .def("sums", &KernelSumPlan::sums);
}

}  // namespace pdfast
