#include "cpu/run/job.h"

namespace lanewise::cpu {

bool Job::finish_alone_if_tiny(int pool_size) {
  if (sharing_.threads_for(count_, expected_, pool_size) > 1) return false;
  const bool is_serial = sharing_.threads_for(count_, unknown_duration, pool_size) == 1;
  const Clock::time_point start = Clock::now();
  // The arguments may ask for far more work than last time, which a sample reveals.
  sampled_ = is_serial ? 0 : count_ / 8;
  if (sampled_ > 0) {
    run({0, sampled_});
    measured_ = Clock::now() - start;
    if (measured_ > 2 * least_work_for_a_thread) {
      expected_ = measured_ * 7;
      return false;
    }
  }
  run({sampled_, count_ - sampled_});
  measured_ = Clock::now() - start;
  return true;
}

int Job::plan(int pool_size) {
  const int threads = sharing_.threads_for(count_ - sampled_, expected_, pool_size);
  split_ = Split(count_ - sampled_, expected_, threads, sharing_);
  std::uint64_t next = sampled_;
  for (int i = 0; i < split_.shares(); ++i) {
    shares_[i] = {next, std::min(count_, next + split_.share_size(count_ - sampled_, i))};
    next = shares_[i].end;
  }
  // Unless it is short, any idle thread will do: those in the first seats may be busy.
  const bool is_short = sharing_.threads == 0 && expected_ < pool_size * least_work_for_a_thread;
  return is_short ? threads : pool_size;
}

Job::Chunk Job::take(int seat) {
  if (is_cancelled_.load(relaxed)) return {};
  int index = seat % split_.shares();
  for (int tried = 0; tried < split_.shares(); ++tried) {
    Share& share = shares_[index];
    const std::atomic_ref next(share.next);
    for (std::uint64_t first = next.load(relaxed); first < share.end;) {
      const std::uint64_t size = split_.chunk_size(share.end - first);
      if (next.compare_exchange_weak(first, first + size, relaxed)) return {first, size};
    }
    if (++index == split_.shares()) index = 0;
  }
  return {};
}

Clock::duration Job::help(int seat) {
  // The owner's core holds these lines, and this one would otherwise wait for each in turn.
  __builtin_prefetch(&shares_[seat % Split::most_shares], /*for writing*/ 1);
  __builtin_prefetch(this + 1);  // the derived class's members
  if (sharing_.threads > 0 && ++helpers_ >= sharing_.threads) return {};
  return work(seat, take(seat), [](Nanoseconds) {});
}

}  // namespace lanewise::cpu
