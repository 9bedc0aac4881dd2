#pragma once

#include <cstddef>

#include "cpu/os/mapping.h"

#if __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
#elif __has_feature(thread_sanitizer)
#include <sanitizer/tsan_interface.h>
#endif

namespace lanewise::cpu {

// Tells a sanitizer when a thread moves to the fibers' stack and back. To it they are all one
// fiber. `forget` is for frames that are copied aside or abandoned, from `lowest` up.
class SanitizedStack {
 public:
#if __has_feature(address_sanitizer)
  void enter(const Mapping& stack) {
    __sanitizer_start_switch_fiber(nullptr, stack.begin(), stack.size());
    __sanitizer_finish_switch_fiber(nullptr, &host_bottom_, &host_size_);
  }
  void leave() const {
    __sanitizer_start_switch_fiber(nullptr, host_bottom_, host_size_);
    __sanitizer_finish_switch_fiber(nullptr, nullptr, nullptr);
  }
  static void forget(const std::byte* lowest, const Mapping& stack) {
    __asan_unpoison_memory_region(lowest, stack.end() - lowest);
  }

 private:
  const void* host_bottom_ = nullptr;
  std::size_t host_size_ = 0;
#elif __has_feature(thread_sanitizer)
  ~SanitizedStack() { __tsan_destroy_fiber(fiber_); }
  // A call would be recorded on one side of the switch, and its return on the other.
  [[gnu::always_inline]] void enter(const Mapping&) {
    host_ = __tsan_get_current_fiber();
    __tsan_switch_to_fiber(fiber_, 0);
  }
  [[gnu::always_inline]] void leave() const { __tsan_switch_to_fiber(host_, 0); }
  static void forget(const std::byte*, const Mapping&) {}

 private:
  void* fiber_ = __tsan_create_fiber(0);
  void* host_ = nullptr;
#else
  void enter(const Mapping&) {}
  void leave() const {}
  static void forget(const std::byte*, const Mapping&) {}
#endif
};

}  // namespace lanewise::cpu
