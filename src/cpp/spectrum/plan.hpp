// A fitted model, laid out once. Any number of threads may score with it at the same time.
#pragma once

#include "spectrum/bound.hpp"
#include "spectrum/workspace.hpp"

namespace pdfast::PDFAST_ISA {

template <class T>
class ModelPlan : public ScorePlan {
 public:
  ModelPlan(const Support* supports, size_t views, size_t length) : psd_(length), sets_(views) {
    for (size_t i = 0; i < views; ++i) sets_[i] = SupportSet<T>(supports[i]);
  }

  ~ModelPlan() { delete spare_; }

  static ScorePlan* make(const Support* supports, size_t views, size_t length) {
    return new ModelPlan(supports, views, length);
  }
  static void destroy(ScorePlan* plan) { delete static_cast<ModelPlan*>(plan); }
  static const ModelPlan& of(const ScorePlan& plan) { return static_cast<const ModelPlan&>(plan); }

  static void prepare_screen(ScorePlan& opaque) {
    ModelPlan& plan = static_cast<ModelPlan&>(opaque);
    if (plan.bounds_.size() > 0) return;
    Buffer<ScoreBound<T>> bounds(plan.views());
    for (size_t i = 0; i < plan.views(); ++i) bounds[i] = ScoreBound<T>(plan.sets_[i]);
    plan.bounds_ = static_cast<Buffer<ScoreBound<T>>&&>(bounds);
  }

  size_t views() const { return sets_.size(); }
  const SupportSet<T>& support(size_t view) const { return sets_[view]; }
  const ScoreBound<T>& bound(size_t view) const { return bounds_[view]; }

  // Each thread calls worker(workspace, groups) once.
  template <class Worker>
  void run(const Samples& pulses, const Execution& execution, const Worker& worker) const {
    double operations = kOperationsPerSpectrumSample * double(psd_.length);
    for (size_t i = 0; i < views(); ++i) operations += sets_[i].operations();
    in_groups(pulses, kTileLanes<T>, operations, execution, [&](PulseGroups& groups) {
      const Loan loan(*this);
      worker(*loan.workspace, groups);
    });
  }

 private:
  // The plan keeps one workspace between calls, so that a small call allocates nothing. A thread
  // that finds it taken makes its own. There is no lock, which a fork could leave held.
  struct Loan {
    explicit Loan(const ModelPlan& plan) : plan(plan), workspace(plan.swap_spare(nullptr)) {
      if (!workspace) workspace = new Workspace<T>(plan.psd_, plan.sets_);
    }
    Loan(const Loan&) = delete;
    ~Loan() {
      delete (plan.psd_.length <= kLongestKeptWorkspace ? plan.swap_spare(workspace) : workspace);
    }

    const ModelPlan& plan;
    Workspace<T>* workspace;
  };

  Workspace<T>* swap_spare(Workspace<T>* workspace) const {
    return __atomic_exchange_n(&spare_, workspace, __ATOMIC_ACQ_REL);
  }

  PsdPlan<T> psd_;
  Buffer<SupportSet<T>> sets_;
  Buffer<ScoreBound<T>> bounds_;
  mutable Workspace<T>* spare_ = nullptr;
};

}  // namespace pdfast::PDFAST_ISA
