#include "cpu/run/waiting_grid.h"

#include <deque>

#include "cpu/run/block_job.h"
#include "cpu/run/resident_block.h"
#include "cpu/run/turns.h"

namespace lanewise::cpu {
namespace {

constexpr std::int64_t most_resident_blocks = 1 << 13;
constexpr std::int64_t most_resident_threads = 1 << 19;
using enum ResidentBlock::Patience;

// Each item is a thread's place. Whoever runs one takes blocks until none is left.
class alignas(64) WaitingGrid final : public BlockJob {
 public:
  WaitingGrid(const CpuCode& code, const LaunchConfig& config, const std::byte* arguments,
              const Dispatch& dispatch, int threads, AroundBlocks around = {})
      : BlockJob(threads, unknown_duration, {.threads = dispatch.sharing.threads, .chunk_size = 1}),
        code_(code),
        config_(config),
        arguments_(arguments),
        around_(std::move(around)),
        streams_(dispatch.streams),
        threads_(threads),
        most_extra_(std::min({most_resident_blocks, most_resident_threads / config.block.volume(),
                              config.grid.volume()})),
        stride_(code.scratch_stride(config)),
        batch_(code.batch_size(config, threads)),
        room_(most_extra_) {}

  void run_here() { Team(*this).run(); }

 private:
  // The blocks of one thread.
  class Team {
   public:
    explicit Team(WaitingGrid& grid) : grid_(grid) {}

    ~Team() {
      constexpr std::size_t most_kept_places = 256;
      if (places_.size() > most_kept_places) workspace_.release_extra_scratch();
    }

    void run() {
      const ResidentBlock::Scope scope;
      if (grid_.code_.suspends) return run_blocks();
      workspace_.start(
          [](void* team) {
            auto& self = *static_cast<Team*>(team);
            try {
              return self.run_blocks();
            } catch (const std::exception& error) {
              self.workspace_.set_failure(error.what());
            }
            self.workspace_.fail();
          },
          this);
    }

   private:
    void run_blocks() {
      while (!grid_.failed_.load(std::memory_order_relaxed)) {
        if (!waiting_.empty()) {
          if (!resume_blocks() && is_grid_stuck()) start_more();
          continue;
        }
        if (!take_batch()) return;
        const std::uint64_t first = next_;
        while (next_ != end_) start_block();
        if (waiting_.empty()) {
          grid_.turns_.pass(end_);
        } else if (is_batched()) {
          grid_.turns_.take(first, end_, [&] { resume_blocks(); });
        }
      }
    }

    // While other cores' blocks end, those here are only waiting their turn.
    bool is_grid_stuck() {
      const std::uint64_t rounds = grid_.fruitful_rounds_.load(std::memory_order_relaxed);
      return std::exchange(seen_rounds_, rounds) == rounds || grid_.threads_ == 1;
    }

    bool is_batched() const { return grid_.threads_ > 1 && grid_.batch_ > 1; }

    // Returns whether there was one.
    bool start_block() {
      if (next_ == end_ && !take_batch()) return false;
      if (spare_.empty()) add_place();
      ResidentBlock& block = *spare_.back();
      const abi::Index extent = to_index(grid_.config_.grid);
      block.begin({.streams = grid_.streams_,
                   .dynamic_shared_bytes = static_cast<std::uint32_t>(grid_.config_.shared_bytes),
                   .block = index_at(next_++, extent),
                   .grid = extent});
      block.proceed(is_batched() ? none : brief);
      if (block.state != BlockState::finished) {
        waiting_.push_back(&block);
        spare_.pop_back();
      }
      return true;
    }

    bool take_batch() {
      const std::uint64_t count = grid_.config_.grid.volume();
      if (grid_.next_.load(std::memory_order_relaxed) >= count) return false;
      next_ = std::min(count, grid_.next_.fetch_add(grid_.batch_, std::memory_order_relaxed));
      end_ = std::min(count, next_ + grid_.batch_);
      return next_ != end_;
    }

    void add_place() {
      std::byte* scratch = places_.empty()
                               ? workspace_.scratch(grid_.stride_)
                               : workspace_.extra_scratch(grid_.stride_, places_.size() - 1,
                                                          grid_.most_extra_ + 2 * grid_.batch_);
      spare_.push_back(
          &places_.emplace_back(grid_.code_, grid_.config_, grid_.arguments_, scratch, workspace_));
    }

    // Returns whether any has ended.
    bool resume_blocks() {
      auto patience = grid_.threads_ > 1 ? lasting : brief;
      const auto ends = [&](ResidentBlock* block) {
        block->proceed(patience);
        const bool has_ended = block->state == BlockState::finished;
        if (has_ended) spare_.push_back(block);
        if (!has_ended) patience = brief;
        return has_ended;
      };
      if (std::erase_if(waiting_, ends) == 0) return false;
      grid_.fruitful_rounds_.fetch_add(1, std::memory_order_relaxed);
      return true;
    }

    bool has_room_for_batch() {
      while (waiting_.size() > granted_ && grid_.take_room()) ++granted_;
      return waiting_.size() <= granted_;
    }

    // As many again, so that a barrier of n blocks takes log n rounds. A batch that was taken must
    // start whatever the limit, since other threads' blocks may wait for it.
    void start_more() {
      for (auto wanted = std::ssize(waiting_); wanted > 0 || next_ != end_; --wanted) {
        if ((next_ != end_ || has_room_for_batch()) && start_block()) continue;
        // The awaited block's thread may need this core.
        return std::this_thread::yield();
      }
    }

    WaitingGrid& grid_;
    Workspace& workspace_ = Workspace::of_this_thread();
    std::deque<ResidentBlock> places_;
    std::vector<ResidentBlock*> spare_;
    std::vector<ResidentBlock*> waiting_;
    std::uint64_t next_ = 0;  // of the batch
    std::uint64_t end_ = 0;
    std::uint64_t seen_rounds_ = 0;
    std::size_t granted_ = 0;  // of the grid's room
  };

  void run(Chunk) noexcept override {
    attempt([&] { return &code_; }, streams_,
            [&] { around_ ? around_([&] { run_here(); }) : run_here(); });
  }

  bool take_room() {
    return std::cmp_less(next_.load(), config_.grid.volume()) && room_ > 0 &&
           room_.fetch_sub(1) > 0;
  }

  const CpuCode& code_;
  const LaunchConfig& config_;
  const std::byte* arguments_;
  AroundBlocks around_;
  bool streams_;
  int threads_;
  std::int64_t most_extra_;  // resident blocks beyond each thread's first
  std::size_t stride_;
  std::uint64_t batch_;
  std::atomic<std::int64_t> room_;
  alignas(64) std::atomic<std::uint64_t> next_ = 0;
  alignas(64) std::atomic<std::uint64_t> fruitful_rounds_ = 0;  // in which a block has ended
  Turns turns_;
};

}  // namespace

Nanoseconds run_waiting_grid(const CpuCode& code, const LaunchConfig& config,
                             const std::byte* arguments, ThreadPool& pool, Wakeup& waiters,
                             const AroundBlocks& around) {
  const Dispatch dispatch = code.planner.plan(config);
  WaitingGrid job(
      code, config, arguments, dispatch,
      dispatch.sharing.threads_for(config.grid.volume(), code.expected_work(config), pool.size()),
      around);
  pool.run(job, waiters);
  job.throw_any_failure();
  return job.measured_work();
}

void run_waiting_grid_here(const CpuCode& code, const LaunchConfig& config,
                           const std::byte* arguments) {
  WaitingGrid(code, config, arguments, {}, 1).run_here();
}

}  // namespace lanewise::cpu
