#include "cpu/run/private_totals.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cmath>
#include <cstring>
#include <span>

#include "cpu/fibers/workspace.h"
#include "lanewise/error.h"

namespace lanewise::cpu {
namespace {

constexpr std::size_t mark_count = abi::totals_bytes / abi::bytes_per_mark;

[[gnu::tls_model("initial-exec")]] thread_local bool is_allowed = false;
[[gnu::tls_model("initial-exec")]] thread_local bool is_any_taken = false;

// As a GPU's atomicAdd does.
float flushed(float number) {
  return std::fpclassify(number) == FP_SUBNORMAL ? std::copysign(0.0F, number) : number;
}

void add(std::unsigned_integral auto& place, auto total) {
  if (total != 0) std::atomic_ref(place).fetch_add(total, std::memory_order_relaxed);
}

template <std::floating_point T>
void add(T& place, T flipped) {
  if (flipped == 0 && !std::signbit(flipped)) return;
  const auto sum_with = [&](T old) {
    if constexpr (std::same_as<T, float>) return flushed(flushed(old) - flipped);
    return old - flipped;
  };
  const std::atomic_ref shared(place);
  T old = shared.load(std::memory_order_relaxed);
  while (!shared.compare_exchange_weak(old, sum_with(old), std::memory_order_relaxed)) continue;
}

// Leaves the copy zeroed.
template <class T>
void apply_as(const Workspace::Totals& copy) {
  constexpr std::size_t per_mark = abi::bytes_per_mark / sizeof(T);
  auto* totals = reinterpret_cast<T*>(copy.memory.begin());
  auto* places = reinterpret_cast<T*>(copy.buffer);
  std::byte* marks = copy.memory.begin() + abi::totals_bytes;
  for (std::byte* mark = marks;
       (mark = static_cast<std::byte*>(std::memchr(mark, 1, marks + mark_count - mark)));) {
    *mark = {};
    const std::size_t first = (mark - marks) * per_mark;
    for (std::size_t index = first; index < first + per_mark; ++index)
      add(places[index], std::exchange(totals[index], 0));
  }
}

void apply_all(void* workspace) {
  constexpr std::array by_type{apply_as<std::uint32_t>, apply_as<std::uint64_t>, apply_as<float>,
                               apply_as<double>};
  for (Workspace::Totals& copy : static_cast<Workspace*>(workspace)->totals) {
    if (copy.buffer) by_type[static_cast<std::size_t>(copy.type)](copy);
    copy.buffer = nullptr;
  }
}

}  // namespace

PrivateTotals::Allowed::Allowed() { is_allowed = true; }
PrivateTotals::Allowed::~Allowed() { is_allowed = false; }

std::byte* PrivateTotals::take(std::byte* buffer, abi::TotalType type) noexcept try {
  if (!is_allowed || reinterpret_cast<std::uintptr_t>(buffer) % sizeof(double) != 0) return nullptr;
  auto& copies = Workspace::running()->totals;
  const auto copy = std::ranges::find_if(copies, [&](const Workspace::Totals& each) {
    return !each.buffer || (each.buffer == buffer && each.type == type);
  });
  if (copy == copies.end()) return nullptr;
  if (copy->memory.size() == 0) {
    copy->memory = Mapping(abi::totals_bytes + mark_count);
    // Scattered sums would miss the TLB almost every time.
    madvise(copy->memory.begin(), abi::totals_bytes, MADV_HUGEPAGE);
  }
  copy->buffer = buffer;
  copy->type = type;
  is_any_taken = true;
  return copy->memory.begin();
} catch (const DeviceError&) {
  return nullptr;  // with no room, the kernel adds to the buffer itself
}

bool PrivateTotals::are_pending() { return is_any_taken; }

void PrivateTotals::apply() {
  Workspace& workspace = Workspace::of_this_thread();
  workspace.start(apply_all, &workspace);
  is_any_taken = false;
}

void PrivateTotals::discard() {
  for (Workspace::Totals& copy : Workspace::of_this_thread().totals) {
    copy.buffer = nullptr;
    copy.memory = Mapping();
  }
  is_any_taken = false;
}

}  // namespace lanewise::cpu
