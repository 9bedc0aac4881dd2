#include "cpu/run/nested_queue.h"

#include <utility>

#include "cpu/run/round.h"

namespace lanewise::cpu {
namespace {

using nested::Id;

constexpr std::size_t most_traced_rounds = 1024;

double to_milliseconds(Clock::duration time) {
  return std::chrono::duration<double, std::milli>(time).count();
}

// One launch by the host, and its descendants.
class Family {
 public:
  Family(const nested::Queue& queue, const CpuCode& code, const LaunchConfig& config,
         const std::byte* arguments, Counting* counting, check::LaunchMemory* checked)
      : queue_(queue),
        children_(*code.children),
        round_(queue, code, config, arguments, checked),
        counting_(counting) {}

  void run(ThreadPool& pool, Wakeup& waiters) {
    lap();
    round_.add(nested::root, nullptr);
    for (running_ = {nested::root}; !running_.empty(); start_round()) {
      const Clock::time_point start = lapped_;
      const std::uint64_t other_calls = round_.run(pool, waiters);
      if (counting_) count_round(start, other_calls);
      retire_round();
    }
  }

 private:
  // The milliseconds since the last call, if anyone counts.
  double lap() {
    if (!counting_) return 0;
    const Clock::time_point last = std::exchange(lapped_, Clock::now());
    if (!counting_->start) counting_->start = lapped_;
    return to_milliseconds(lapped_ - last);
  }

  // Leaves in `running_` the records that are ready next.
  void retire_round() {
    std::size_t kept = 0;
    for (const Id id : running_) {
      const Id next = queue_.leave(id, /*may_have_helpers=*/queue_[id].shape.kernel == 0);
      if (next != 0 && next != nested::Queue::all_done) running_[kept++] = next;
    }
    running_.resize(kept);
    const nested::Ring ring = queue_.ready_ring();
    for (Id id = 0; ring.try_read(ring.tickets.head, id); ++ring.tickets.head) {
      running_.push_back(id);
    }
    if (counting_) counting_->counts.synchronization_ms += lap();
  }

  void start_round() {
    for (const Id id : running_) {
      const nested::Shape& shape = queue_[id].shape;
      if (shape.kernel != 0) round_.add(id, &load(shape));
    }
    if (counting_) counting_->counts.launch_ms += lap();
  }

  const Children::Loaded& load(const nested::Shape& shape) {
    const Dim3 block{shape.block_x, shape.block_y, shape.block_z};
    if (shape.kernel != last_kernel_ || block != last_block_) {
      last_loaded_ = &children_.load(shape.kernel, block);
      last_kernel_ = shape.kernel;
      last_block_ = block;
    }
    return *last_loaded_;
  }

  void count_round(Clock::time_point start, std::uint64_t other_calls) {
    backend::NestedCounts& counts = counting_->counts;
    backend::NestedRound round{.start_ms = to_milliseconds(start - *counting_->start),
                               .milliseconds = lap()};
    for (const Id id : running_) {
      const nested::Shape& shape = queue_[id].shape;
      round.children += shape.kernel != 0;
      round.depth = std::max<int>(round.depth, shape.depth);
      counts.depth_sum += shape.depth;
    }
    counts.runtime_calls += other_calls + round.children;
    if (round.children == 0) return;
    ++counts.grids_launched;
    counts.child_launches += round.children;
    counts.launch_bytes += round.children * queue_.record_bytes;
    counts.max_depth = std::max(counts.max_depth, round.depth);
    if (counts.rounds.size() < most_traced_rounds) counts.rounds.push_back(round);
  }

  const nested::Queue& queue_;
  Children& children_;
  Round round_;
  Counting* counting_;
  Clock::time_point lapped_;
  std::vector<Id> running_;
  std::uint32_t last_kernel_ = 0;
  Dim3 last_block_;
  const Children::Loaded* last_loaded_ = nullptr;
};

}  // namespace

void NestedQueue::reserve(const CpuCode& code) {
  const nested::Layout layout = code.children->layout();
  if (layout_ && layout.fits_in(*layout_)) return;
  try {
    memory_ = Mapping(layout.bytes());
  } catch (const DeviceError&) {
    layout.fail_to_allocate(code.name);
  }
  layout_ = layout;
}

void NestedQueue::run(const CpuCode& code, const LaunchConfig& config, const std::byte* arguments,
                      ThreadPool& pool, Wakeup& waiters, Counting* counting,
                      check::LaunchMemory* checked) {
  reserve(code);
  const nested::Queue queue{layout_->place_at(memory_.begin())};
  try {
    Family(queue, code, config, arguments, counting, checked).run(pool, waiters);
  } catch (...) {
    layout_.reset();  // the next launch gets a clean queue
    throw;
  }
  const nested::Progress progress = queue.control->progress;
  queue.reset();
  if (!progress.has_failed) return;
  if (counting) {
    counting->counts.has_failed = true;
    counting->counts.refused_launches += progress.refused_launches;
  }
  throw DeviceError(nested::describe(progress.failure, layout_->limits(), code.name,
                                     [&](std::uint32_t id) { return code.children->name_of(id); }));
}

}  // namespace lanewise::cpu
