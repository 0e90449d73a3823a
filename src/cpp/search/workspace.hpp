// The plans and the memory for searching one span: about 3 MB.
#pragma once

#include <atomic>

#include "search/span.hpp"

namespace pdfast {

struct Workspace {
  Toolkit tools;
  Floats memory;
};

// Lends a workspace that an earlier search has left, since a fresh one would slow a short record
// and each new thread. It takes no lock, which a fork could leave held.
class BorrowedWorkspace {
 public:
  explicit BorrowedWorkspace(const KernelSet& kernels) {
    for (std::atomic<Workspace*>& spare : spares_) {
      if (!own_) own_.reset(spare.exchange(nullptr));
    }
    if (!own_ || &own_->tools.search != &kernels.search) {
      own_.reset(new Workspace{Toolkit(kernels), Floats()});
    }
  }

  ~BorrowedWorkspace() {
    for (std::atomic<Workspace*>& spare : spares_) {
      if (own_) own_.reset(spare.exchange(own_.release()));
    }
  }

  Workspace& operator*() const { return *own_; }

 private:
  static inline std::atomic<Workspace*> spares_[kSpareWorkspaces]{};
  std::unique_ptr<Workspace> own_;
};

}  // namespace pdfast
