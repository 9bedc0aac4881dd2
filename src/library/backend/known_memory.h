#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "support/fork_safe_mutex.h"

namespace lanewise::backend {

// The buffers that exist on a device, for checked kernels: a pointer in memory may lead to any.
class KnownMemory {
 public:
  struct Range {
    std::uintptr_t begin = 0;
    std::uintptr_t end = 0;
    std::string name;  // may be empty
  };
  using Snapshot = std::shared_ptr<const std::vector<Range>>;

  // Keeps a buffer on the list for as long as it lives. `list` may be null.
  class Entry {
   public:
    Entry(KnownMemory* list, const void* address, std::size_t bytes);
    ~Entry();
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;

    void set_name(std::string name);

   private:
    friend KnownMemory;

    KnownMemory* list_;
    Range range_;
    std::size_t index_ = 0;
  };

  // By rising start. Views may overlap.
  Snapshot snapshot();

 private:
  ForkSafeMutex mutex_;
  std::vector<Entry*> entries_;
  Snapshot snapshot_;  // null if the entries have changed
};

}  // namespace lanewise::backend
