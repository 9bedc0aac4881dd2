#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <string_view>

namespace lanewise::core {

// What a small __constant__ variable will hold once the work submitted so far has run. `writes` is
// its allocation's count, so a write that does not come through here makes the value unknown.
class KnownValue {
 public:
  static constexpr std::size_t most_bytes = 512;

  KnownValue(std::string initial, const std::atomic<std::uint32_t>& writes)
      : bytes_(std::move(initial)), writes_(writes), known_at_(writes) {}

  // Comes just after the write has been counted.
  void write(std::size_t offset, std::string_view bytes) {
    const std::scoped_lock lock(mutex_);
    if (known_at_ + 1 != writes_ && bytes.size() != bytes_.size()) return;
    bytes_.replace(offset, bytes.size(), bytes);
    known_at_ = writes_;
  }

  bool read(std::string& to) const {
    const std::scoped_lock lock(mutex_);
    to = bytes_;
    return known_at_ == writes_;
  }

 private:
  mutable std::mutex mutex_;
  std::string bytes_;
  const std::atomic<std::uint32_t>& writes_;
  std::uint32_t known_at_;
};

}  // namespace lanewise::core
