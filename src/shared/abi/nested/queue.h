#pragma once

// The order of nested grids, for both devices.
//
// A stream is a chain of records, of which only the first is ever ready. A grid is complete when
// its blocks, its children's streams and then its tail launches have finished; that readies its
// successor. No chain starts before the grid that builds it has finished, so building needs no
// lock.

#include "abi/nested/records.h"

namespace lanewise::nested {

template <class T>
T peek(const T& word) {
  return __atomic_load_n(&word, __ATOMIC_RELAXED);
}
template <class T>
void poke(T& word, T value) {
  __atomic_store_n(&word, value, __ATOMIC_RELAXED);
}
template <class T, class Amount>
T fetch_add(T& word, Amount amount) {
  return __atomic_fetch_add(&word, static_cast<T>(amount), __ATOMIC_RELAXED);
}
template <class T>
T exchange(T& word, T value) {
  return __atomic_exchange_n(&word, value, __ATOMIC_RELAXED);
}
inline void fence() { __atomic_thread_fence(__ATOMIC_ACQ_REL); }

// Each slot holds its ticket beside its value, so none is ever cleared.
struct Ring {
  uint32_t reserve(uint32_t count) const { return fetch_add(tickets.tail, count); }
  void write(uint32_t ticket, uint32_t value) const {
    poke(slots[ticket & mask], uint64_t{ticket + 1} << 32 | value);
  }
  void push(uint32_t value) const { write(reserve(1), value); }
  bool try_read(uint32_t ticket, uint32_t& value) const {
    const uint64_t slot = peek(slots[ticket & mask]);
    value = static_cast<uint32_t>(slot);
    return slot >> 32 == ticket + 1;
  }

  Tickets& tickets;
  uint64_t* slots;
  uint32_t mask;
};

struct Queue : Storage {
  // From `leave`, when the host's grid is complete.
  static constexpr Id all_done = ~Id{0};

  Record& operator[](Id id) const {
    return *reinterpret_cast<Record*>(records + uint64_t{id} * record_bytes);
  }
  Ring ready_ring() const { return {control->ready, ready, ring_mask}; }
  Ring spare_ring() const { return {control->spare, spare, ring_mask}; }

  // A record to overwrite, or 0 if there is none.
  Id allocate() const {
    const uint64_t taken = fetch_add(control->progress.records_taken, 1);
    if (taken < capacity) return static_cast<Id>(taken) + 1;
    const uint32_t ticket = fetch_add(control->spare.head, 1);
    Id id = 0;
    do {
      // Either nothing has been released for this ticket, or the ring has since gone round.
      if (peek(control->spare.tail) - ticket - 1 > ring_mask) return 0;
    } while (!spare_ring().try_read(ticket, id));
    fence();
    return id;
  }

  // After a fence.
  void release(Id id) const { spare_ring().push(id); }

  // For whoever has run its share of a ready record's blocks. Returns a record that has become
  // ready and is not in the ring, or 0.
  Id leave(Id id, bool may_have_helpers) const {
    fence();
    Record& record = (*this)[id];
    if (may_have_helpers) {
      if (fetch_add(record.helpers, -1) > 0) return 0;
      fence();
    }
    const Id first = record.held;
    if (first != 0) ready_all_but_first(first, record.held_count);
    // What a grid holds keeps it from completing, but what an event holds does not.
    const Id next = count_down(id);
    if (first != 0 && next != 0) ready_ring().push(next);
    return first != 0 ? first : next;
  }

  // Once all is done.
  void reset() const {
    control->progress = {};
    control->spare.head = control->spare.tail;
    (*this)[root] = {};
  }

 private:
  void ready_all_but_first(Id first, uint32_t count) const {
    if (count == 1) return;
    uint32_t ticket = ready_ring().reserve(count - 1);
    for (Id id = (*this)[first].next_held; id != 0;) {
      const Id next = (*this)[id].next_held;
      ready_ring().write(ticket++, id);
      id = next;
    }
  }

  // Notes that a record's blocks, or one of its children's streams, have finished.
  Id count_down(Id id) const {
    for (;;) {
      Record& record = (*this)[id];
      const Id parent = record.parent;
      const Id successor = record.successor;
      if (fetch_add(record.streams, -1) > 0) return 0;
      fence();
      if (const Id tail = record.first_tail) {
        record.first_tail = 0;
        record.streams = 0;
        return tail;
      }
      if (id == root) return all_done;
      release(id);
      if (successor != 0) return successor;
      id = parent;
    }
  }
};

}  // namespace lanewise::nested
