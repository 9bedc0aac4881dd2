#include "cpu/threads/slot.h"

#include <algorithm>
#include <utility>

namespace lanewise::cpu {
namespace {

constexpr std::memory_order relaxed = std::memory_order_relaxed;

}  // namespace

void Slot::open(Job& job, const Wakeup& waiters, int pool_size) {
  if (by_seat_.empty()) by_seat_ = std::vector<Seat>(pool_size);
  job_ = &job;
  waiters_.store(&waiters, relaxed);
  ++ticket_;
}

void Slot::close() {
  ++ticket_;
  helpers_left_.wait_until([this] {
    return std::ranges::none_of(by_seat_, [](Seat& seat) { return seat.visitors > 0; });
  });
  Clock::rep worked = 0;
  for (const Seat& seat : by_seat_) worked += seat.worked.load(relaxed);
  job_->add_work(Clock::duration(worked - std::exchange(worked_before_, worked)));
  is_taken_.store(false, std::memory_order_release);
}

std::uint64_t Slot::new_ticket(const Wakeup* wanted, std::uint64_t last_ticket) const {
  const std::uint64_t ticket = ticket_;
  const bool is_new = ticket % 2 == 1 && ticket != last_ticket && (!wanted || waiters_ == wanted);
  return is_new ? ticket : 0;
}

void Slot::help(int seat, const Wakeup* wanted, std::uint64_t& last_ticket) {
  const std::uint64_t ticket = new_ticket(wanted, last_ticket);
  if (ticket == 0) return;
  Seat& own = by_seat_[seat];
  ++own.visitors;
  if (ticket_ == ticket) own.worked.fetch_add(job_->help(seat).count(), relaxed);
  --own.visitors;
  last_ticket = ticket;
  helpers_left_.notify();
}

}  // namespace lanewise::cpu
