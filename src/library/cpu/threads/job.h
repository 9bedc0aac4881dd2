#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "cpu/threads/split.h"
#include "cpu/threads/wakeup.h"

namespace lanewise::cpu {

// A range of items that threads take in chunks: each from its own share, and then from the others'.
// The time that it is expected to take decides the number of threads and the sizes of the chunks.
//
// A `seat` is a thread's lasting number in its pool.
class Job {
 public:
  struct Chunk {
    std::uint64_t first = 0;
    std::uint64_t count = 0;
  };

  Job(std::uint64_t count, Nanoseconds expected_work, Sharing sharing = {})
      : sharing_(sharing), count_(count), expected_(expected_work) {}

  // Summed over threads.
  Nanoseconds expected_work() const { return expected_; }
  Nanoseconds measured_work() const;
  // The owner's pace is that of a thread whose caches are warm.
  void note_pace(Chunk chunk, Nanoseconds time) { at_owners_pace_ = time * count_ / chunk.count; }
  void add_work(Clock::duration time) { measured_ += time; }

  // Runs the whole job on this thread if others could not speed it up. May run a part to find out.
  bool finish_alone_if_tiny(int pool_size);

  // Cuts the job up for the threads that may come.
  void plan(int pool_size);
  bool insists_on_help() const { return sharing_.threads > 1; }

  // Where one thread is in its round of the shares.
  struct Cursor {
    int share;
    int shares_left;
    bool is_owner;
  };
  Cursor enter(int seat, bool is_owner) const {
    return {seat % split_.shares(), split_.shares(), is_owner};
  }
  // Empty if no item is left for a thread that has worked for `so_far`.
  Chunk take(Cursor& cursor, Nanoseconds so_far);
  // Runs `chunk` and then more until none is left. Tells `after_each` the time so far.
  Clock::duration work(Cursor cursor, Chunk chunk, auto after_each) {
    const Clock::time_point start = Clock::now();
    Clock::duration so_far{};
    for (; chunk.count > 0; chunk = take(cursor, so_far)) {
      run(chunk);
      so_far = Clock::now() - start;
      after_each(so_far);
    }
    leave();
    return so_far;
  }
  // Does nothing if the job has all the threads that it may have.
  Clock::duration help(int seat);

 protected:
  ~Job() = default;

  virtual void run(Chunk chunk) noexcept = 0;
  // Called by each thread after its last chunk.
  virtual void leave() noexcept {}

  void cancel() { is_cancelled_ = true; }

 private:
  static constexpr std::memory_order relaxed = std::memory_order_relaxed;

  // Not atomics, which would all be initialised although a job needs few shares or none.
  struct alignas(64) Share {
    std::uint64_t begin;
    std::uint64_t next;
    std::uint64_t end;
  };

  bool move_on(Cursor& cursor, Nanoseconds so_far);

  // Helpers read these, which the owner does not write while they work.
  Split split_;
  Sharing sharing_;
  std::atomic<bool> is_cancelled_ = false;

  alignas(64) std::uint64_t count_;
  Nanoseconds expected_;
  std::uint64_t sampled_ = 0;  // items that were run before the job was cut up
  Clock::duration measured_{};
  Nanoseconds at_owners_pace_{};
  std::atomic<int> helpers_ = 0;
  std::array<Share, Split::most_shares> shares_;
};

}  // namespace lanewise::cpu
