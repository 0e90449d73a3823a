// A sample of a sequence, spread over all of it, in bounded memory and whatever the chunks are.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace pdfast {

// Keeps runs of items whose hash lies under a limit, and lowers the limit when it is full. An even
// sample could keep step with the signal.
template <class Item>
class Thinned {
 public:
  Thinned(std::size_t capacity, std::size_t run) : capacity_(capacity), run_(run) {}

  // `make` is called only if the next item is kept.
  template <class Make>
  void offer(const Make& make) {
    if (left_-- == 0) key_ = hash(runs_++), left_ = run_ - 1;
    ++offered_;
    if (key_ > limit_) return;
    items_.push_back(make()), keys_.push_back(key_);
    while (items_.size() > capacity_ + capacity_ / 4) thin();
  }

  // The next `count` items, of which `make` is given the number.
  template <class Make>
  void offer(std::size_t count, const Make& make) {
    for (std::size_t i = 0; i < count; ++i) offer([&] { return make(i); });
  }

  std::vector<Item>& items() { return items_; }
  const std::vector<Item>& items() const { return items_; }
  std::size_t offered() const { return offered_; }

 private:
  static std::uint64_t hash(std::uint64_t bits) {
    for (int round = 0; round < 2; ++round) {
      bits *= 0x9E3779B97F4A7C15;  // 2^64 over the golden ratio
      bits ^= bits >> 32;
    }
    return bits;
  }

  void thin() {
    limit_ -= limit_ / 3;
    std::size_t kept = 0;
    for (std::size_t i = 0; i < items_.size(); ++i) {
      if (keys_[i] <= limit_) std::swap(items_[kept], items_[i]), keys_[kept++] = keys_[i];
    }
    items_.resize(kept), keys_.resize(kept);
  }

  std::size_t capacity_, run_, runs_ = 0, left_ = 0, offered_ = 0;
  std::uint64_t key_ = 0, limit_ = ~std::uint64_t{0};
  std::vector<Item> items_;
  std::vector<std::uint64_t> keys_;
};

}  // namespace pdfast
