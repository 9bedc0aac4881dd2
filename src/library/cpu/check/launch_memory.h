#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backend/address_map.h"
#include "cpu/check/usage.h"
#include "cpu/code/cpu_code.h"

namespace lanewise::cpu::check {

enum class Space { global, shared, local, constant };

inline const char* name_of(Space space) {
  return std::array{"global", "shared", "local", "constant"}[static_cast<std::size_t>(space)];
}

// A buffer or a variable.
struct Region {
  Space space = Space::global;
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
  const std::string* description = nullptr;  // lasts as long as the launch
  Usage* usage = nullptr;                    // so does this

  bool holds(std::uintptr_t address, std::size_t bytes) const {
    return address >= begin && address <= end && bytes <= end - address;
  }
  // Such as "offset 40 (element 10) of buffer 'x', which has 64 bytes of global memory".
  std::string place_of(std::uintptr_t address, std::size_t bytes) const;
};

// The global memory that a launch by the host, and its descendants, may use.
class LaunchMemory {
 public:
  using Range = backend::AddressMap::Range;

  // `launched` is empty unless it is a whole program's launch.
  LaunchMemory(backend::AddressMap::Snapshot buffers, const CpuCode& code,
               const std::byte* arguments, audit::HostStack launched);

  const audit::HostStack launched;
  std::uint64_t accesses = 0;
  bool signals = false;  // see audit::Footprint
  // Unless it had a bug, or was found free of them for reasons that may not hold again.
  bool may_repeat_verdict = true;

  // What `origin` points into or just past: if that is ambiguous, one that holds the access.
  std::optional<Region> find(std::uintptr_t origin, std::uintptr_t address, std::size_t bytes);
  // Whether an argument is an address whose bounds nobody knows.
  bool has_raw_address() const { return has_raw_address_; }

  // The buffers that it may write, if that is known.
  const std::optional<std::vector<Range>>& written() const { return written_; }
  // For a trial of some of the blocks, and to add what those have done. False if they race.
  LaunchMemory make_part() const { return LaunchMemory(*this); }
  bool absorb(const LaunchMemory& part);

  Usage& usage(std::uintptr_t begin, std::uintptr_t end);
  const auto& usages() const { return usages_; }
  // For a launch that was cut short, so that one bug does not cause a train of reports.
  void trust_arguments() const;

 private:
  LaunchMemory(const LaunchMemory& whole);

  struct Pointer {
    std::uintptr_t value;
    std::string name;
  };

  void add_pointers(const Type& type, const std::string& name, const std::byte* bytes);
  std::string describe(const Range& buffer) const;
  void find_written(std::span<const std::uint32_t> pointers, const std::byte* arguments);

  backend::AddressMap::Snapshot buffers_;
  std::vector<std::uintptr_t> furthest_ends_;  // of the buffers up to each
  std::vector<std::string> descriptions_;      // made on first use
  std::vector<Pointer> pointers_;
  bool has_raw_address_ = false;
  bool is_trial_ = false;
  std::optional<std::vector<Range>> written_;
  std::map<std::pair<std::uintptr_t, std::uintptr_t>, Usage> usages_;
};

}  // namespace lanewise::cpu::check
