#include "bindings/acquire.hpp"

#include <pybind11/stl.h>

#include "acquire/acquirer.hpp"
#include "runtime/errors.hpp"

namespace pdfast {
namespace {

using namespace py::literals;

SignalPlan signal_plan(std::vector<size_t> channels, size_t window, size_t place,
                       std::optional<double> level, bool is_judged, std::optional<MeterPlan> meter,
                       std::optional<TracePlan> traces) {
  require((channels.size() == 1 || channels.size() == 2) && window <= 1 << 20 &&
              (place < window || !window) && (!level || (*level > 0 && window > 0)),
          "the signal's settings are out of range");
  return {std::move(channels), window, place, level, is_judged, meter, traces};
}

Acquirer make_acquirer(double fs, const std::vector<SignalPlan>& plans, double sync_fs,
                       const std::string& voltage) {
  require(fs >= 0 && sync_fs >= 0 && std::isfinite(fs + sync_fs), "a rate is out of range");
  const VoltageKind kind = voltage == "dc"        ? VoltageKind::direct
                           : voltage == "impulse" ? VoltageKind::impulse
                                                  : VoltageKind::alternating;
  return {*active_instruction_set().kernels, fs, plans, sync_fs, kind};
}

// `frames` is (frames, channels, samples), and `sync` is (frames, 1, its own samples). Gives
// whether there is anything to collect, or the phases or the triggers have come further.
bool feed(Acquirer& acquirer, const py::array& frames, const std::optional<py::array>& sync,
          bool ends, size_t threads) {
  std::vector<Chunk> chunks{{view_frame(frames, 0), std::nullopt}};
  while (chunks.size() < size_t(frames.shape(0)))
    chunks.push_back({view_frame(frames, chunks.size()), std::nullopt});
  for (size_t i = 0; sync && i < chunks.size(); ++i) chunks[i].sync = view_frame(*sync, i);
  require((ends || chunks.size() == 1) && (!sync || sync->shape(1) == 1),
          "these are no chunks of one stream");
  for (const Signal& signal : acquirer.signals) {
    for (const size_t row : signal.plan.channels)
      require(row < chunks[0].channels.rows, "a channel is missing");
  }
  // A short chunk is over before Ctrl-C could be missed.
  const bool is_short = size_t(frames.size()) < kSpan;
  const Execution execution =
      is_short ? Execution{std::max<size_t>(threads, 1), nullptr} : execution_on(threads);
  const auto reached = [&] { return std::pair(acquirer.settled_to(), acquirer.phases_known_to()); };
  const auto before = reached();
  without_gil([&] { acquirer.feed(chunks, ends, execution); });
  return reached() != before ||
         std::any_of(acquirer.signals.begin(), acquirer.signals.end(), [](const Signal& signal) {
           return !signal.table.rows.empty() || !signal.reading.steps.empty() ||
                  !signal.traces.rows.empty();
         });
}

// (rows, loops, length), in the samples' own type.
py::array copied(const SampleBuffer& buffer, size_t loops, size_t length) {
  const Samples rows = buffer.rows(loops * length);
  py::array array;
  visit_sample_type(rows.type, [&](auto sample) {
    array = py::array_t<decltype(sample)>({rows.rows, loops, length});
  });
  std::copy_n(rows.data, size_t(array.nbytes()), static_cast<char*>(array.mutable_data()));
  return array;
}

py::tuple collect(Acquirer& acquirer, size_t index) {
  Signal& signal = acquirer.signals.at(index);
  const std::vector<PulseRow> rows = std::exchange(signal.table.rows, {});
  using R = PulseRow;
  const py::dict columns(
      "frame"_a = column(rows, &R::frame), "sample"_a = column(rows, &R::sample),
      "amplitude"_a = column(rows, &R::amplitude), "baseline"_a = column(rows, &R::baseline),
      "height"_a = column(rows, &R::height), "busy_before"_a = column(rows, &R::busy_before),
      "busy_after"_a = column(rows, &R::busy_after));
  const py::array windows =
      copied(signal.table.windows, signal.plan.channels.size(), signal.table.window());
  signal.table.windows.clear();
  const MeterReading reading = std::exchange(signal.reading, {});
  return py::make_tuple(
      columns, windows,
      signal.plan.meter ? py::object(reading_columns(reading, *signal.plan.meter)) : py::none());
}

py::dict collect_traces(Acquirer& acquirer, size_t index) {
  Signal& signal = acquirer.signals.at(index);
  require(signal.plan.traces.has_value(), "this signal has no traces");
  auto* const traces = new Traces(std::exchange(signal.traces, {}));
  const py::capsule owner(traces, [](void* own) { delete static_cast<Traces*>(own); });
  return py::dict(
      "row"_a = Integers(py::cast(traces->rows)),
      "trace"_a = py::array_t<std::int16_t>({traces->rows.size(), signal.plan.traces->length},
                                            traces->values.data(), owner));
}

py::dict coverage(const Acquirer& acquirer, size_t index, bool single_ticks) {
  const Signal& signal = acquirer.signals.at(index);
  const Coverage& own = signal.coverage;
  const auto& kept = single_ticks ? own.single_ticks : own.tick_runs;
  const auto& ticks = kept.items();
  using T = PlacedTick;
  return py::dict(
      "watched"_a = own.watched - (own.has_noise ? own.still : 0), "has_noise"_a = own.has_noise,
      "sensitivities"_a = py::make_tuple(own.slow_sensitivity, own.fast_sensitivity),
      "under_level"_a = py::make_tuple(own.under_level, own.largest_under_level),
      "stretches"_a = copied(own.stretches(), signal.plan.channels.size(), kStretchSamples),
      "tick"_a = acquirer.tick(),
      "stands_for"_a =
          single_ticks ? double(kept.offered()) / double(std::max<size_t>(ticks.size(), 1)) : 1,
      "ticks"_a = py::dict(
          "frame"_a = column(ticks, &T::frame), "sample"_a = column(ticks, &T::sample),
          "watched"_a = column(ticks, &T::watched), "is_still"_a = column(ticks, &T::is_still),
          "sensitivity"_a = column(ticks, &T::sensitivity),
          "plain_level"_a = column(ticks, &T::plain_level),
          "sharp_level"_a = column(ticks, &T::sharp_level),
          "round_level"_a = column(ticks, &T::round_level)),
      "gaps"_a = py::dict(
          "frame"_a = column(own.gaps, &Gap::frame), "begin"_a = column(own.gaps, &Gap::begin),
          "end"_a = column(own.gaps, &Gap::end), "is_still"_a = column(own.gaps, &Gap::is_still),
          "is_lost"_a = column(own.gaps, &Gap::is_lost)));
}

py::tuple sync_at(const Acquirer& acquirer, const Integers& frames, const Doubles& samples) {
  require(frames.size() == samples.size(), "each sample needs a frame");
  Doubles degrees(samples.size()), rms(samples.size());
  double *to_degrees = degrees.mutable_data(), *to_rms = rms.mutable_data();
  for (py::ssize_t i = 0; i < samples.size(); ++i) {
    const PhaseAndRms there = acquirer.syncs.at(size_t(frames.data()[i])).at(samples.data()[i]);
    to_degrees[i] = there.degrees, to_rms[i] = there.rms;
  }
  return py::make_tuple(degrees, rms);
}

py::tuple sync_levels(const Acquirer& acquirer) {
  struct FramedLevel : Level {
    size_t frame;
  };
  struct FramedEdge : Edge {
    size_t frame;
  };
  std::vector<FramedLevel> levels;
  std::vector<FramedEdge> edges;
  for (size_t frame = 0; frame < acquirer.syncs.size(); ++frame) {
    const Sync& sync = acquirer.syncs[frame];
    for (const Level& level : sync.levels) levels.push_back({level, frame});
    for (size_t i = 0; sync.edges && i < sync.edges->edges.size(); ++i)
      edges.push_back({sync.edges->edges[i], frame});
  }
  using L = FramedLevel;
  using E = FramedEdge;
  return py::make_tuple(
      py::dict("frame"_a = column(levels, &L::frame), "until"_a = column(levels, &L::until),
               "count"_a = column(levels, &L::count), "sum"_a = column(levels, &L::sum),
               "low"_a = column(levels, &L::low), "high"_a = column(levels, &L::high)),
      py::dict("frame"_a = column(edges, &E::frame), "sample"_a = column(edges, &E::sample),
               "step"_a = column(edges, &E::step), "peak"_a = column(edges, &E::peak)));
}

py::tuple sync_columns(const Acquirer& acquirer) {
  struct Summary {
    int fault;
    bool is_direct;
    double period, rms, clipped_share;
  };
  struct FramedCycle : Cycle {
    size_t frame;
  };
  std::vector<Summary> frames;
  std::vector<FramedCycle> cycles;
  for (const Sync& sync : acquirer.syncs) {
    const Tracker& own = sync.tracker();
    for (const Cycle& cycle : own.cycles()) {
      cycles.push_back(
          {sync.fault() == SyncFault::none ? cycle : Cycle{cycle.until}, frames.size()});
    }
    frames.push_back(
        {int(sync.fault()), sync.is_direct(), own.period(), own.rms(), own.clipped_share()});
  }
  using S = Summary;
  using C = FramedCycle;
  return py::make_tuple(
      py::dict("fault"_a = column(frames, &S::fault), "is_direct"_a = column(frames, &S::is_direct),
               "period"_a = column(frames, &S::period), "rms"_a = column(frames, &S::rms),
               "clipped_share"_a = column(frames, &S::clipped_share)),
      py::dict("frame"_a = column(cycles, &C::frame), "until"_a = column(cycles, &C::until)));
}

// The share of the variance that a sine or a square wave with a period in this range explains.
double wave_share(const Doubles& points, double shortest, double longest) {
  const Voltage voltage{points.data(), size_t(points.size())};
  const BorrowedWorkspace workspace(*active_instruction_set().kernels);
  const auto sine = fit_sine((*workspace).tools, voltage, std::max(shortest, 2.0), longest, 0);
  return sine ? std::max(sine->share, two_level_share(voltage)) : 0;
}

}  // namespace

py::tuple reading_columns(const MeterReading& reading, const MeterPlan& plan) {
  const py::array_t<float> responses({reading.responses.size() / plan.length, plan.length},
                                     reading.responses.data());
  using S = MeterStep;
  using T = MeterStretch;
  const auto& steps = reading.steps;
  const auto& stretches = reading.stretches;
  return py::make_tuple(
      responses,
      py::dict("frame"_a = column(steps, &S::frame), "sample"_a = column(steps, &S::sample),
               "peak"_a = column(steps, &S::peak), "background"_a = column(steps, &S::background),
               "level"_a = column(steps, &S::level)),
      py::dict("frame"_a = column(stretches, &T::frame), "sample"_a = column(stretches, &T::sample),
               "end"_a = column(stretches, &T::end), "peak"_a = column(stretches, &T::peak)));
}

void bind_acquire(py::module_& module) {
  py::register_local_exception<BadSample>(module, "BadSample", PyExc_ValueError);
  py::class_<SignalPlan>(module, "SignalPlan").def(py::init(&signal_plan));
  py::class_<Acquirer>(module, "Acquirer")
      .def(py::init(&make_acquirer), "fs"_a, "plans"_a, "sync_fs"_a, "voltage"_a = "ac")
      .def("sync_levels", sync_levels)
      .def("feed", feed)
      .def("copy", [](const Acquirer& self) { return self; })
      .def("finish",
           [](Acquirer& self, size_t threads) {
             const Execution execution = execution_on(threads);
             without_gil([&] { self.finish(execution); });
           })
      .def("collect", collect)
      .def("collect_traces", collect_traces)
      .def("coverage", coverage)
      .def("sync_at", sync_at)
      .def("sync_columns", sync_columns)
      .def_property_readonly("entries", &Acquirer::entries)
      .def_property_readonly("settled_to", &Acquirer::settled_to)
      .def_property_readonly("phases_known_to", &Acquirer::phases_known_to);
  module.def("wave_share", wave_share);
  module.attr("SEARCH_SPANS") = py::make_tuple(kSpan, kShortestSpan, kSpanMargin);
  module.attr("LEVEL_SECONDS") = kLevelSeconds;
  module.attr("MAINS_RANGE_HZ") = py::make_tuple(kLowestMainsHz, kHighestMainsHz);
  module.attr("SLOWNESSES") = py::make_tuple(kSlownesses[0], kSlownesses[1], kSlownesses[2]);
}

}  // namespace pdfast
