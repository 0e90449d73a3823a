// An aligned array that stands in for std::vector, whose code instruction sets would share.
#pragma once

#include <new>

#include "simd/vector.hpp"

namespace pdfast::PDFAST_ISA {

// Elements are default-initialised: numbers and vectors hold no value until they are written.
template <class Element>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(size_t size) : slots_(new Slot[size]), size_(size) {}
  Buffer(Buffer&& other) noexcept { *this = static_cast<Buffer&&>(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    Slot* const slots = other.slots_;
    other.slots_ = slots_;
    slots_ = slots;
    size_ = other.size_;
    return *this;
  }
  ~Buffer() { delete[] slots_; }

  size_t size() const { return size_; }
  Element* data() { return &slots_->element; }
  const Element* data() const { return &slots_->element; }
  Element& operator[](size_t index) { return slots_[index].element; }
  const Element& operator[](size_t index) const { return slots_[index].element; }

 private:
  // A vector's alignment is only reliable for `new` when the vector is a member of a class.
  struct Slot {
    Element element;
  };

  Slot* slots_ = nullptr;
  size_t size_ = 0;
};

}  // namespace pdfast::PDFAST_ISA
