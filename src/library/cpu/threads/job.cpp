#include "cpu/threads/job.h"

namespace lanewise::cpu {
namespace {

// Counting a helper's first cache misses as work would keep a job shared that is too short for it.
constexpr Nanoseconds settling_in{600};

}  // namespace

// The helpers' times leave out their settling in, which for a short job may be all of them.
Nanoseconds Job::measured_work() const {
  return std::clamp<Nanoseconds>(at_owners_pace_, measured_,
                                 measured_ + settling_in * split_.shares());
}

bool Job::finish_alone_if_tiny(int pool_size) {
  if (sharing_.threads_for(count_, expected_, pool_size) > 1) return false;
  const bool is_serial = sharing_.threads_for(count_, unknown_duration, pool_size) == 1;
  const Clock::time_point start = Clock::now();
  // The arguments may ask for far more work than last time, which a sample reveals.
  sampled_ = is_serial ? 0 : count_ / 8;
  if (sampled_ > 0) {
    run({0, sampled_});
    measured_ = Clock::now() - start;
    if (measured_ > least_shared_work(pool_size)) {
      expected_ = measured_ * 7;
      return false;
    }
  }
  run({sampled_, count_ - sampled_});
  leave();
  measured_ = Clock::now() - start;
  return true;
}

void Job::plan(int pool_size) {
  const int threads = sharing_.threads_for(count_ - sampled_, expected_, pool_size);
  split_ = Split(count_ - sampled_, expected_, threads, sharing_);
  std::uint64_t next = sampled_;
  for (int i = 0; i < split_.shares(); ++i) {
    shares_[i] = {next, next, std::min(count_, next + split_.share_size(count_ - sampled_, i))};
    next = shares_[i].end;
  }
}

Job::Chunk Job::take(Cursor& cursor, Nanoseconds so_far) {
  if (is_cancelled_.load(relaxed)) return {};
  do {
    Share& share = shares_[cursor.share];
    const std::atomic_ref next(share.next);
    for (std::uint64_t first = next.load(relaxed); first < share.end;) {
      const std::uint64_t size = split_.chunk_size(share.end - first);
      if (next.compare_exchange_weak(first, first + size, relaxed)) return {first, size};
    }
  } while (move_on(cursor, so_far));
  return {};
}

// A thread finishes each share that it starts on, and the owner starts on any that no other has.
// Beyond that, moving a little work and its data to another core costs more than it saves.
bool Job::move_on(Cursor& cursor, Nanoseconds so_far) {
  const bool has_worked_long = so_far > 10 * Split::least_stolen_work;
  if (split_.is_short() && !cursor.is_owner && !has_worked_long) return false;
  const std::uint64_t least_stolen = has_worked_long ? 0 : split_.least_stolen();
  while (--cursor.shares_left > 0) {
    if (++cursor.share == split_.shares()) cursor.share = 0;
    Share& share = shares_[cursor.share];
    const std::uint64_t next = std::atomic_ref(share.next).load(relaxed);
    if (next == share.begin || share.end - next > least_stolen) return true;
  }
  return false;
}

Clock::duration Job::help(int seat) {
  // The owner's core holds these lines, and this one would otherwise wait for each in turn.
  __builtin_prefetch(&shares_[seat % Split::most_shares], /*for writing*/ 1);
  __builtin_prefetch(shares_.data() + shares_.size());  // the derived class's members
  if (sharing_.threads > 0) {
    const int arrival = ++helpers_;
    if (arrival >= sharing_.threads) return {};
    if (seat >= sharing_.threads) seat = arrival;
  }
  Cursor cursor = enter(seat, /*is_owner=*/false);
  const Chunk first = take(cursor, {});
  const Clock::duration time = work(cursor, first, [](Nanoseconds) {});
  return time - std::min(time, std::chrono::round<Clock::duration>(settling_in));
}

}  // namespace lanewise::cpu
