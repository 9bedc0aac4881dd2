#include "cpu/os/stoppable.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <optional>

namespace lanewise::cpu {

// Whoever has made it `busy` may use the other members.
struct alignas(64) Stoppable::Slot {
  enum State { unused, busy, running };

  bool try_take(State from) { return state == from && state.compare_exchange_strong(from, busy); }

  std::atomic<State> state = unused;
  const Mapping* code = nullptr;
  std::optional<Submitter> owner;
  std::atomic<const std::byte*> stopped_begin = nullptr;
  std::atomic<const std::byte*> stopped_end = nullptr;
};

namespace {

std::array<Stoppable::Slot, 128> slots;
[[gnu::tls_model("initial-exec")]] thread_local std::optional<Submitter> last_owner;

}  // namespace

Stoppable::Stoppable(const Mapping& code)
    : Stoppable(code, last_owner.value_or(Submitter::current())) {}

Stoppable::Stoppable(const Mapping& code, Submitter owner) {
  last_owner = owner;
  const auto found =
      std::ranges::find_if(slots, [](Slot& at) { return at.try_take(Slot::unused); });
  if (found == slots.end()) return;
  slot_ = &*found;
  slot_->code = &code;
  slot_->owner = owner;
  slot_->state.store(Slot::running, std::memory_order_release);
}

Stoppable::~Stoppable() {
  if (!slot_) return;
  while (!slot_->try_take(Slot::running)) {
  }
  if (slot_->stopped_end) {
    mprotect(slot_->code->begin(), slot_->code->size(), PROT_READ | PROT_EXEC);
    slot_->stopped_end = nullptr;
  }
  slot_->state.store(Slot::unused, std::memory_order_release);
}

void Stoppable::stop(Submitter owner) noexcept {
  for (Slot& slot : slots) {
    if (!slot.try_take(Slot::running)) continue;
    if (slot.owner == owner) {
      slot.stopped_begin = slot.code->begin();
      slot.stopped_end = slot.code->end();
      mprotect(slot.code->begin(), slot.code->size(), PROT_READ);
    }
    slot.state = Slot::running;
  }
}

bool Stoppable::is_stopped_code(const void* address) {
  return std::ranges::any_of(slots, [&](const Slot& slot) {
    return address < slot.stopped_end && address >= slot.stopped_begin;
  });
}

}  // namespace lanewise::cpu

void lanewise::Submitter::stop_kernels() const noexcept { cpu::Stoppable::stop(*this); }
