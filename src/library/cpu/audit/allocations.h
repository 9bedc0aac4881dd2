#pragma once

// A checked program's memory. Each allocation has pages of its own, which can be closed to the
// host, and whose addresses stay unused for a long time after it is freed.

#include <memory>

#include "cpu/audit/byte_map.h"
#include "cpu/audit/reports.h"
#include "lanewise/device.h"

namespace lanewise::cpu::audit {

class Allocation {
 public:
  Allocation(std::uintptr_t begin, std::size_t bytes, Memory memory);

  const std::uintptr_t begin;
  const std::uintptr_t end;
  const Memory memory;
  const HostStack allocated = HostStack::here();
  std::atomic<bool> is_owed = false;  // the program must free it
  std::atomic<bool> is_freed = false;
  HostStack freed;
  std::atomic<bool> is_retired = false;  // freed, and all work that could use it has ended

  // Such as "offset 8 of 64 bytes of device memory".
  std::string place_of(std::uintptr_t address) const;
  // Adds where it was allocated, and freed.
  void add_history(Report& report) const;
  // For all its pages, with mprotect's flags.
  void protect(int protection) const;

  // Which bytes have been written. All have, until this is called for memory that only the device
  // writes.
  void forget_writes();
  bool is_all_written();
  bool is_any_written(std::uintptr_t address, std::size_t bytes) const {
    return written_until_ == end ||
           written_.find(address, address + bytes, true) != address + bytes;
  }
  void note_write(std::uintptr_t address, std::size_t bytes) {
    if (written_until_ != end) written_.change(address, bytes, true);
  }
  // `source` may be null.
  void note_copy(std::uintptr_t to, Allocation* source, std::uintptr_t from, std::size_t bytes);
  // For memory that something unchecked may write.
  void trust();
  // Changes when a byte becomes unwritten, and differs between allocations.
  std::uint64_t epoch() const { return epoch_; }

 private:
  bool is_followed_ = false;
  ByteMap written_;
  std::atomic<std::uintptr_t> written_until_;  // the bits before this may be stale
  std::atomic<std::uint64_t> epoch_;
};

// The memory, which lasts as long as the pointer. Null if there are too many to watch, or no room.
std::shared_ptr<void> allocate(std::size_t bytes, Memory memory);
void note_free(const void* start);

// The one, freed or not, on whose pages an address lies; or null.
std::shared_ptr<Allocation> find_allocation(std::uintptr_t address);
inline std::shared_ptr<Allocation> find_allocation(const void* address) {
  return is_on() ? find_allocation(reinterpret_cast<std::uintptr_t>(address)) : nullptr;
}

void report_leaks();

}  // namespace lanewise::cpu::audit
