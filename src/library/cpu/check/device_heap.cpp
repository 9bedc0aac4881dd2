#include "cpu/check/device_heap.h"

#include <cstdlib>
#include <map>

namespace lanewise::cpu::check::device_heap {
namespace {

struct Heap {
  ForkSafeMutex mutex;
  std::map<std::uintptr_t, std::uintptr_t, std::greater<>> ends;
};

Heap& heap() {
  static Heap& instance = *new Heap;
  return instance;
}

}  // namespace

void* allocate(std::size_t bytes) {
  void* address = std::malloc(bytes);
  const auto begin = reinterpret_cast<std::uintptr_t>(address);
  const std::scoped_lock lock(heap().mutex);
  if (address) heap().ends[begin] = begin + bytes;
  return address;
}

std::optional<Range> release(void* address) {
  const std::scoped_lock lock(heap().mutex);
  const auto entry = heap().ends.extract(reinterpret_cast<std::uintptr_t>(address));
  if (!entry) return {};
  std::free(address);
  return Range{entry.key(), entry.mapped()};
}

std::optional<Range> find(std::uintptr_t address) {
  const std::scoped_lock lock(heap().mutex);
  const auto entry = heap().ends.lower_bound(address);
  if (entry == heap().ends.end()) return {};
  return Range{entry->first, entry->second};
}

}  // namespace lanewise::cpu::check::device_heap
