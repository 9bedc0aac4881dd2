#include "cuda/run/nested_tally.h"

#include <numeric>

namespace lanewise::cuda {

// Pinned memory to copy counts into. It is slow to allocate, so it is used again, which is safe
// because all the copies are in one stream.
class Tallies::Slots {
 public:
  explicit Slots(Context& context) : context_(context) {}
  ~Slots() {
    for (void* slab : slabs_) {
      const Context::Scope scope(context_);
      context_.api.release_host(slab);
    }
  }

  abi::Tally* take() {
    const std::scoped_lock lock(mutex_);
    if (free_.empty()) add_slab();
    abi::Tally* slot = free_.back();
    free_.pop_back();
    return slot;
  }

  void give_back(abi::Tally* slot) {
    const std::scoped_lock lock(mutex_);
    free_.push_back(slot);
  }

 private:
  void add_slab() {
    constexpr std::size_t count = 1024;
    void* slab = nullptr;
    context_.check(context_.api.allocate_host(&slab, count * sizeof(abi::Tally),
                                              HostFlags::portable_and_mapped),
                   "allocate memory");
    slabs_.push_back(slab);
    for (abi::Tally& slot : std::span(static_cast<abi::Tally*>(slab), count)) {
      free_.push_back(&(slot = {}));
    }
  }

  Context& context_;
  std::mutex mutex_;
  std::vector<void*> slabs_;
  std::vector<abi::Tally*> free_;
};

class Tallies::Tally final : public backend::NestedTally {
 public:
  Tally(std::shared_ptr<Slots> slots, std::size_t record_bytes)
      : slots_(std::move(slots)), slot_(slots_->take()), record_bytes_(record_bytes) {}
  ~Tally() override { slots_->give_back(slot_); }

  abi::Tally* slot() const { return slot_; }

  backend::NestedCounts read() override {
    const abi::Counts& counts = slot_->counts;
    const auto milliseconds = [](std::uint64_t time) { return static_cast<double>(time) / 1e6; };
    const double cycles = std::accumulate(std::begin(counts.cycles), std::end(counts.cycles), 1.0);
    const auto share_of = [&](abi::Activity activity) {
      return milliseconds(slot_->resident_nanoseconds) * counts.cycles[activity] / cycles;
    };
    backend::NestedCounts result{.child_launches = counts.children,
                                 .refused_launches = slot_->refused_launches,
                                 .grids_launched = slot_->resident_grids,
                                 .runtime_calls = counts.children + counts.other_calls,
                                 .depth_sum = counts.depth_sum,
                                 .max_depth = static_cast<int>(counts.max_depth),
                                 .launch_bytes = counts.children * record_bytes_,
                                 .launch_ms = share_of(abi::launching),
                                 .synchronization_ms = share_of(abi::retiring),
                                 .has_failed = slot_->has_failed != 0};
    for (const abi::Level& level : counts.levels) {
      if (level.children == 0) break;
      const std::uint64_t start = ~level.inverted_start;
      result.rounds.push_back({static_cast<int>(result.rounds.size()) + 1, level.children,
                               milliseconds(start - slot_->start),
                               milliseconds(level.end - start)});
    }
    return result;
  }

 private:
  std::shared_ptr<Slots> slots_;
  abi::Tally* slot_;
  std::size_t record_bytes_;
};

Tallies::Tallies(Context& context) : context_(context), slots_(std::make_shared<Slots>(context)) {}

std::unique_ptr<backend::NestedTally> Tallies::count(const NestedQueue& queue, StreamHandle stream,
                                                     const std::function<void()>& submit) const {
  const auto check = [&](Result result) { context_.check(result, "count nested launches"); };
  auto tally = std::make_unique<Tally>(slots_, queue.record_bytes());
  abi::Board* board = queue.board();
  check(context_.api.fill(&board->is_tallied, 1, 1, stream));
  submit();
  check(context_.api.copy(tally->slot(), &board->tally, sizeof(abi::Tally), stream));
  check(context_.api.fill(&board->tally, 0, sizeof(abi::Tally) + sizeof board->is_tallied, stream));
  return tally;
}

}  // namespace lanewise::cuda
