// All the work on samples, for every channel of a file or a stream: the triggers, the windows, the
// sync, the meter, and what was watched. Each stage works at fixed places in a frame, so neither
// chunks nor threads change anything.
#pragma once

#include <deque>
#include <functional>

#include "acquire/coverage.hpp"
#include "acquire/meter.hpp"
#include "acquire/pulse_table.hpp"
#include "acquire/traces.hpp"
#include "level/level_trigger.hpp"
#include "sync/sync.hpp"

namespace pdfast {

// One channel, or the two loops of an antenna.
struct SignalPlan {
  std::vector<size_t> channels;  // rows of a chunk
  size_t window, place;          // as for PulseTable
  std::optional<double> level;   // of the trigger; without one, the search finds the pulses
  bool is_judged;                // It then has a health, and a coverage beside a level too.
  std::optional<MeterPlan> meter;
  std::optional<TracePlan> traces;

  bool is_searched() const { return is_judged || !level; }
};

// The next samples of one frame.
struct Chunk {
  Samples channels;
  std::optional<Samples> sync;
};

// What one signal has given. The caller empties the table, the reading and the traces.
struct Signal {
  SignalPlan plan;
  PulseTable table;
  Coverage coverage{};
  MeterReading reading{};
  Traces traces{};
  size_t pulses = 0;  // so far
};

class Acquirer {
 public:
  // A rate of 0 is unknown. With a `sync_fs`, every chunk has a sync at that rate.
  Acquirer(const KernelSet& kernels, double fs, const std::vector<SignalPlan>& plans,
           double sync_fs, VoltageKind kind);

  // The first chunk goes on with the frame that is open. If it `ends` that, whole frames may
  // follow. After an exception, the acquirer is of no further use.
  void feed(const std::vector<Chunk>& chunks, bool ends, const Execution& execution);

  // Ends any frame that is open, and chooses every window.
  void finish(const Execution& execution);

  // In the open frame, no pulse that is still to come lies before this sample.
  size_t settled_to() const;

  // The same for phases that could still change, in samples of the sync.
  double phases_known_to() const { return syncs.empty() ? 0 : syncs.back().known_until(); }

  // How many entries it holds of the kinds that grow with time: cycles, levels, edges and gaps.
  size_t entries() const;

  size_t tick() const { return scales_.tick; }

  std::vector<Signal> signals;
  std::vector<Sync> syncs;  // one for each frame

 private:
  // How far one signal has come in one frame.
  struct Progress {
    std::optional<LevelTrigger> level;
    size_t searched_to = 0, metered_to = 0;
    size_t busy_to[2]{};  // where each loop's latest pulse ends
    bool had_noise[2]{};
    std::deque<Pulse> unmetered{};
    TraceQueue untraced{};

    // No pulse that is still to come lies before this sample.
    size_t known_to() const;
  };

  // One signal's share of one step of work.
  struct Job {
    Signal& signal;
    Progress& progress;
    size_t frame;
    std::vector<HeldChannel> held;  // for each loop
    bool ends;
    std::vector<Run> spans{};
    std::vector<SpanFindings> found{};  // (spans, loops)
    std::vector<Pulse> at_level{};
  };

  struct Work {
    std::vector<std::function<void(Workspace&)>> tasks;
    double samples = 0;
  };

  std::vector<Progress> new_progress() const;
  size_t needs_from() const;
  void hold(const Samples& channels, Run run);
  void drop_held();
  void add_jobs(std::vector<Job>& jobs, std::vector<Progress>& progress, size_t frame,
                const std::function<HeldChannel(size_t)>& channel, bool ends);
  void add_held_jobs(std::vector<Job>& jobs, bool ends);
  void run(std::vector<Job>& jobs, Work work, const Execution& execution);
  void run(const Work& work, const Execution& execution) const;
  void plan_triggers(Job& job, Work& work) const;
  void join(Job& job) const;
  void plan_meter(Job& job, std::deque<std::pair<Signal*, MeterReading>>& readings,
                  Work& work) const;

  const KernelSet* kernels_;
  double fs_, sync_fs_;
  VoltageKind kind_;
  SearchScales scales_;
  size_t frame_ = 0,
         frame_length_ = 0;  // the number of the open frame; the length of the one before
  // Of the open frame: its samples from held_from_ up to fed_, by channel.
  bool is_open_ = false;
  size_t held_from_ = 0, fed_ = 0;
  std::map<size_t, SampleBuffer> held_;
  std::vector<Progress> progress_;
};

}  // namespace pdfast
