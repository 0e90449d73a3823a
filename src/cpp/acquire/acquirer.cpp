#include "acquire/acquirer.hpp"

namespace pdfast {
namespace {

// Both loops' pulses in order of time. Of a pulse that shows in both, the larger counts.
std::vector<Pulse> of_two_loops(const std::vector<Pulse>& first, const std::vector<Pulse>& second) {
  const auto size = [](const Pulse& pulse) { return std::abs(pulse.amplitude - pulse.baseline); };
  std::vector<Pulse> pulses;
  bool was_first = false;
  for (auto a = first.begin(), b = second.begin(); a != first.end() || b != second.end();) {
    const bool is_first = b == second.end() || (a != first.end() && a->crest <= b->crest);
    const Pulse& pulse = is_first ? *a++ : *b++;
    const bool is_in_both =
        !pulses.empty() && is_first != was_first &&
        pulse.crest - pulses.back().crest <= std::max(pulse.length, pulses.back().length);
    if (is_in_both && size(pulse) <= size(pulses.back())) continue;
    is_in_both ? void(pulses.back() = pulse) : pulses.push_back(pulse);
    was_first = is_first;
  }
  return pulses;
}

}  // namespace

Acquirer::Acquirer(const KernelSet& kernels, double fs, const std::vector<SignalPlan>& plans,
                   double sync_fs, VoltageKind kind)
    : kernels_(&kernels), fs_(fs ? fs : kUsualRate), sync_fs_(sync_fs), kind_(kind), scales_(fs_) {
  for (const SignalPlan& plan : plans) {
    signals.push_back({plan, PulseTable(plan.channels.size(), plan.window, plan.place)});
    for (const size_t channel : plan.channels) held_[channel];
  }
  progress_ = new_progress();
}

std::vector<Acquirer::Progress> Acquirer::new_progress() const {
  std::vector<Progress> progress(signals.size());
  for (size_t i = 0; i < signals.size(); ++i) {
    const SignalPlan& plan = signals[i].plan;
    if (!plan.level) continue;
    const double usual =
        std::clamp<double>(fs_ / kKnotsASecond, kShortestBlock, kUsualLongestBlock);
    const size_t block = std::max(size_t(usual), std::min(2 * plan.window, kLongestBlock));
    progress[i].level.emplace(kernels_->trace, plan.channels.size(), *plan.level,
                              plan.window - plan.place, block);
  }
  return progress;
}

void Acquirer::feed(const std::vector<Chunk>& chunks, bool ends, const Execution& execution) {
  Work work;
  std::vector<Job> jobs;
  if (sync_fs_) syncs.resize(frame_ + chunks.size(), Sync(sync_fs_, kind_));
  for (size_t i = 0; i < chunks.size() && sync_fs_; ++i) {
    work.samples += chunks[i].sync ? double(chunks[i].sync->length) / 4 : 0;
    work.tasks.push_back([&, i, frame = frame_ + i](Workspace& workspace) {
      if (chunks[i].sync) syncs[frame].feed(workspace.tools, *chunks[i].sync);
      if (ends) syncs[frame].close(workspace.tools);
    });
  }

  // The chunk's start joins the held samples, until no stage needs those. The rest is not copied.
  const Samples& first = chunks[0].channels;
  const size_t origin = fed_, end = origin + first.length;
  bool is_done = false;
  while (!is_done && needs_from() < origin) {
    const size_t next = std::min(fed_ + 2 * kSpan, end);
    hold(first, {fed_ - origin, next - origin});
    fed_ = next, is_done = next == end;
    add_held_jobs(jobs, is_done && ends);
    run(jobs, is_done ? std::exchange(work, {}) : Work{}, execution);
  }

  // Whole frames are independent, so their spans all share the threads.
  std::deque<std::vector<Progress>> whole;
  for (size_t i = is_done; i < chunks.size(); ++i) {
    const auto channel = [&](size_t row) {
      return HeldChannel{row_of(chunks[i].channels, row), i ? 0 : origin};
    };
    add_jobs(jobs, i ? whole.emplace_back(new_progress()) : progress_, frame_ + i, channel, ends);
  }
  run(jobs, std::move(work), execution);

  if (ends) {
    frame_length_ = end, frame_ += chunks.size(), held_from_ = fed_ = 0, progress_ = new_progress();
    for (auto& [channel, samples] : held_) samples.clear();
  } else if (is_done) {
    drop_held();
  } else {
    for (auto& [channel, samples] : held_) samples.clear();
    held_from_ = std::min(needs_from(), end), fed_ = end;
    hold(first, {held_from_ - origin, first.length});
  }
  is_open_ = !ends;
}

void Acquirer::finish(const Execution& execution) {
  if (is_open_)
    feed({Chunk{{nullptr, SampleType::f64, 0, 0, 0, 0}, std::nullopt}}, true, execution);
  for (Signal& signal : signals) signal.table.choose_window(frame_length_);
}

size_t Acquirer::Progress::known_to() const {
  return level ? level->needs_from() : before(searched_to, kSpanMargin);
}

size_t Acquirer::settled_to() const {
  size_t least = fed_;
  for (const Progress& own : progress_) least = std::min(least, own.known_to());
  return least;
}

size_t Acquirer::entries() const {
  size_t count = 0;
  for (const Sync& sync : syncs) {
    count += std::max(sync.tracker().cycles().size(), sync.levels.size());
    count += sync.edges ? sync.edges->edges.size() : 0;
  }
  for (const Signal& signal : signals) count += signal.coverage.gaps.size();
  return count;
}

size_t Acquirer::needs_from() const {
  size_t least = SIZE_MAX;
  for (size_t i = 0; i < signals.size(); ++i) {
    const SignalPlan& plan = signals[i].plan;
    const Progress& own = progress_[i];
    least = std::min(least, before(own.known_to(), signals[i].table.reach()));
    if (plan.is_searched()) least = std::min(least, before(own.searched_to, kSpanMargin));
    if (plan.meter) least = std::min(least, before(own.metered_to, plan.meter->run_in()));
    const size_t crest = std::min(own.known_to(), own.untraced.first());
    if (plan.traces) least = std::min(least, before(crest, plan.traces->samples_before()));
  }
  return least;
}

void Acquirer::hold(const Samples& channels, Run run) {
  if (run.size() == 0) return;
  for (auto& [channel, samples] : held_) {
    samples.append(HeldChannel{row_of(channels, channel), 0}.part(run.begin, run.end));
  }
}

void Acquirer::drop_held() {
  const size_t spent = before(std::min(needs_from(), fed_), held_from_);
  if (2 * spent < fed_ - held_from_) return;  // So that no sample is moved often.
  for (auto& [channel, samples] : held_) samples.drop_front(spent);
  held_from_ += spent;
}

void Acquirer::add_jobs(std::vector<Job>& jobs, std::vector<Progress>& progress, size_t frame,
                        const std::function<HeldChannel(size_t)>& channel, bool ends) {
  for (size_t i = 0; i < signals.size(); ++i) {
    std::vector<HeldChannel> held;
    for (const size_t row : signals[i].plan.channels) held.push_back(channel(row));
    // A frame that is shorter than a window has no pulse, and counts as not watched.
    const size_t window = signals[i].plan.window;
    if (held[0].end() < (window ? window : kNarrowestWindow)) continue;
    jobs.push_back({signals[i], progress[i], frame, std::move(held), ends});
  }
}

void Acquirer::add_held_jobs(std::vector<Job>& jobs, bool ends) {
  const auto channel = [&](size_t row) { return HeldChannel{held_.at(row).row(), held_from_}; };
  add_jobs(jobs, progress_, frame_, channel, ends);
}

void Acquirer::run(std::vector<Job>& jobs, Work work, const Execution& execution) {
  for (Job& job : jobs) plan_triggers(job, work);
  run(work, execution);
  Work metering;
  const bool is_searched =
      std::any_of(jobs.begin(), jobs.end(), [](const Job& job) { return !job.spans.empty(); });
  std::deque<std::pair<Signal*, MeterReading>> readings;
  for (Job& job : jobs) {
    join(job);
    if (const auto& plan = job.signal.plan.traces)
      job.progress.untraced.cut(*kernels_, *plan, job.held[0], job.ends, job.signal.traces);
    if (job.signal.plan.meter) plan_meter(job, readings, metering);
  }
  for (Signal& signal : signals) {
    if (is_searched) signal.coverage.keep_stretches(signal.plan.channels.size());
  }
  run(metering, execution);
  for (const auto& [signal, reading] : readings) signal->reading.append(reading);
  jobs.clear();
}

void Acquirer::run(const Work& work, const Execution& execution) const {
  in_parallel(execution, work.tasks.size(), kSearchOperations * work.samples, [&](Tasks& tasks) {
    const BorrowedWorkspace workspace(*kernels_);
    for (size_t i; next_task(tasks, i);) work.tasks[i](*workspace);
  });
}

void Acquirer::plan_triggers(Job& job, Work& work) const {
  Progress& progress = job.progress;
  const size_t fed = job.held[0].end(), loops = job.held.size();
  if (progress.level && (job.ends || progress.level->waits_for() <= fed)) {
    work.samples += double(fed - progress.level->needs_from());
    work.tasks.push_back(
        [&](Workspace&) { job.at_level = progress.level->advance(job.held.data(), job.ends); });
  }
  if (!job.signal.plan.is_searched()) return;
  // A short last span joins the one before, so a span waits until it cannot be that one.
  const size_t lookahead = std::max(kShortestSpan, kSpanMargin + job.signal.table.reach());
  const size_t end = job.ends ? fed : before(fed, lookahead) / kSpan * kSpan;
  for (size_t begin = progress.searched_to; begin < end; begin = job.spans.back().end) {
    job.spans.push_back({begin, end - begin < kSpan + kShortestSpan ? end : begin + kSpan});
  }
  job.found.resize(job.spans.size() * loops);
  for (size_t i = 0; i < job.found.size(); ++i) {
    work.samples += double(job.spans[i / loops].size());
    work.tasks.push_back([this, &job, i, loops](Workspace& workspace) {
      const bool had_noise = job.progress.had_noise[i % loops];
      job.found[i] =
          search_span(workspace, scales_, job.held[i % loops], job.spans[i / loops], had_noise);
    });
  }
}

void Acquirer::join(Job& job) const {
  Progress& progress = job.progress;
  const size_t loops = job.held.size();
  const auto add = [&](const std::vector<Pulse>& pulses) {
    job.signal.table.add(job.held.data(), job.frame, pulses);
    if (job.signal.plan.meter)
      progress.unmetered.insert(progress.unmetered.end(), pulses.begin(), pulses.end());
    for (size_t i = 0; job.signal.plan.traces && i < pulses.size(); ++i)
      progress.untraced.offer(*job.signal.plan.traces, pulses[i], job.signal.pulses + i);
    job.signal.pulses += pulses.size();
  };
  for (const Pulse& pulse : job.at_level) add({pulse});
  for (size_t i = 0; i < job.spans.size(); ++i) {
    SpanFindings* found = &job.found[i * loops];
    std::vector<Pulse> fresh[2];
    for (size_t loop = 0; loop < loops; ++loop) {
      if (progress.had_noise[loop] && !found[loop].has_noise) {  // It did not know of that noise.
        found[loop] =
            search_span(*BorrowedWorkspace(*kernels_), scales_, job.held[loop], job.spans[i], true);
      }
      progress.had_noise[loop] = found[loop].has_noise;
      for (const Pulse& pulse : found[loop].pulses) {
        if (pulse.crest < progress.busy_to[loop]) continue;  // The span before has had it.
        fresh[loop].push_back(pulse), progress.busy_to[loop] = pulse.busy.end;
      }
    }
    if (loops == 2) {
      fresh[0] = of_two_loops(fresh[0], fresh[1]);
      progress.busy_to[0] = progress.busy_to[1] =
          std::max(progress.busy_to[0], progress.busy_to[1]);
    }
    progress.level ? job.signal.coverage.count_under(*job.signal.plan.level, fresh[0])
                   : add(fresh[0]);
    job.signal.coverage.add(found, loops, job.frame, job.spans[i], scales_.tick);
    if (job.signal.plan.is_judged)
      job.signal.coverage.offer_stretches(job.held.data(), job.spans[i]);
    progress.searched_to = job.spans[i].end;
  }
}

// A block waits until the pulses in its run-in are known.
void Acquirer::plan_meter(Job& job, std::deque<std::pair<Signal*, MeterReading>>& readings,
                          Work& work) const {
  const MeterPlan& plan = *job.signal.plan.meter;
  Progress& progress = job.progress;
  std::deque<Pulse>& pulses = progress.unmetered;
  const size_t known = before(progress.known_to(), plan.run_in());
  const size_t end = job.ends ? job.held[0].end() : known / plan.block() * plan.block();
  while (progress.metered_to < end) {
    const Run block{progress.metered_to, std::min(progress.metered_to + plan.block(), end)};
    while (!pulses.empty() && pulses.front().crest + plan.run_in() < block.begin)
      pulses.pop_front();
    const auto last = std::partition_point(pulses.begin(), pulses.end(), [&](const Pulse& pulse) {
      return pulse.crest < block.end + plan.run_in();
    });
    MeterReading* reading = &readings.emplace_back(&job.signal, MeterReading{}).second;
    work.samples += double(block.size());
    work.tasks.push_back(
        [this, &job, &plan, reading, block, near = std::vector(pulses.begin(), last)](Workspace&) {
          *reading = read_block(*kernels_, plan, job.held[0], job.frame, block, near);
        });
    progress.metered_to = block.end;
  }
}

}  // namespace pdfast
