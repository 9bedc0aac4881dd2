#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backend/address_map.h"
#include "lanewise/signature.h"

namespace lanewise::cpu::check {

enum class Space { global, shared, local, constant };

// A buffer or a variable.
struct Region {
  Space space = Space::global;
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
  const std::string* description = nullptr;  // lasts as long as the launch

  bool holds(std::uintptr_t address, std::size_t bytes) const {
    return address >= begin && address <= end && bytes <= end - address;
  }
  // Such as "offset 40 (element 10) of buffer 'x', which has 64 bytes of global memory".
  std::string place_of(std::uintptr_t address, std::size_t bytes) const;
};

// The global memory that a launch by the host, and its descendants, may use.
class LaunchMemory {
 public:
  LaunchMemory(backend::AddressMap::Snapshot buffers, const Signature& signature,
               const std::byte* arguments);

  // What `origin` points into or just past: if that is ambiguous, one that holds the access.
  std::optional<Region> find(std::uintptr_t origin, std::uintptr_t address, std::size_t bytes);
  // Whether an argument is an address whose bounds nobody knows.
  bool has_raw_address() const { return has_raw_address_; }

 private:
  struct Pointer {
    std::uintptr_t value;
    std::string name;
  };

  void add_pointers(const Type& type, const std::string& name, const std::byte* bytes);
  std::string describe(const backend::AddressMap::Range& buffer) const;

  backend::AddressMap::Snapshot buffers_;
  std::vector<std::uintptr_t> furthest_ends_;  // of the buffers up to each
  std::vector<std::string> descriptions_;      // made on first use
  std::vector<Pointer> pointers_;
  bool has_raw_address_ = false;
};

}  // namespace lanewise::cpu::check
