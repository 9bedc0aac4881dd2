#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "lanewise/handle.h"
#include "support/fork_safe_mutex.h"

namespace lanewise::backend {

// The buffers that exist on a device, by address. It gives a raw pointer the facts of its buffer,
// and checked kernels the bounds of a pointer that they find in memory.
class AddressMap {
 public:
  struct Range {
    std::uintptr_t begin = 0;
    std::uintptr_t end = 0;
    std::string name;  // may be empty
  };
  using Snapshot = std::shared_ptr<const std::vector<Range>>;

  // Keeps a buffer in the map for as long as it lives.
  class Entry {
   public:
    // `whole` is null for a view, which may be a part of other memory and is never found.
    Entry(AddressMap& map, const void* address, std::size_t bytes, core::Allocation* whole);
    ~Entry();
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;

    void set_name(std::string name);

   private:
    friend AddressMap;
    using Index = std::multimap<std::uintptr_t, Entry*>;

    Index& index() const { return whole_ ? map_.allocations_ : map_.views_; }

    AddressMap& map_;
    Range range_;
    core::Allocation* whole_;
    Index::iterator place_;
  };

  // The allocation that an address lies in or just after, or null.
  core::Allocation* find(const void* address);
  // By rising start. Views may overlap.
  Snapshot snapshot();

 private:
  ForkSafeMutex mutex_;
  Entry::Index allocations_, views_;
  Snapshot snapshot_;  // null if the entries have changed
};

}  // namespace lanewise::backend
