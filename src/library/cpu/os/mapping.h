#pragma once

#include <cstddef>
#include <utility>

namespace lanewise::cpu {

// Maps zeroed pages terabytes from the host's own data and far from each other, so that a kernel's
// stray access faults, or at worst reaches other memory of kernels. Null if there is no room.
std::byte* map_apart(std::size_t bytes, int protection, int flags = 0);

// Zeroed, writable pages between two guards that fault when touched. Untouched pages cost nothing.
class Mapping {
 public:
  Mapping() = default;
  // Throws a DeviceError if there is no room.
  explicit Mapping(std::size_t bytes);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(Mapping&& other) noexcept {
    std::swap(begin_, other.begin_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Mapping();

  std::byte* begin() const { return begin_; }
  std::byte* end() const { return begin_ + size_; }
  std::size_t size() const { return size_; }

  bool contains(const void* address) const { return address >= begin() && address < end(); }
  bool lower_guard_contains(const void* address) const {
    return address >= begin() - guard_bytes && address < begin();
  }

  // From now on the pages can be run and read, but not written.
  void make_executable();

 private:
  static constexpr std::size_t guard_bytes = 64 << 10;

  std::byte* begin_ = nullptr;
  std::size_t size_ = 0;
};

// Whether the process has memory at every address of a range.
bool is_mapped(const void* address, std::size_t bytes);

}  // namespace lanewise::cpu
