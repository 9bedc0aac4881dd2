#include "cpu/run/cpu_queue.h"

#include <thread>

#include "cpu/check/checked_grid.h"
#include "cpu/check/in_parallel.h"
#include "cpu/check/verdicts.h"
#include "cpu/fibers/workspace.h"
#include "cpu/matmul/product.h"
#include "cpu/os/stoppable.h"
#include "cpu/run/cooperative_grid.h"
#include "cpu/run/nested_queue.h"
#include "cpu/run/run_band.h"
#include "cpu/run/run_grid.h"
#include "cpu/run/transfer.h"
#include "cpu/tiles/tiled_replay.h"
#include "support/ieee_arithmetic.h"
#include "support/scope_exit.h"

namespace lanewise::cpu {
namespace {

using namespace std::chrono_literals;
// For checked kernels: those that existed when the work was submitted.
using Buffers = backend::AddressMap::Snapshot;

// Work that ends this soon is done before the call returns. Handing it to a worker would cost more
// than the caller could gain, and would leave the caller's core out of it.
constexpr Nanoseconds longest_immediate_work = 100us;

struct CpuMarker final : backend::Marker {
  bool is_reached() const override { return sequence->has_reached(ticket); }
  void wait() const override { sequence->wait_for(ticket); }
  bool follows_fault() const override { return saw_fault; }
  double milliseconds_since(const Marker& start) const override {
    const Clock::duration elapsed = time - static_cast<const CpuMarker&>(start).time;
    return std::chrono::duration<double, std::milli>(elapsed).count();
  }

  std::shared_ptr<TaskSequence> sequence;
  TaskSequence::Ticket ticket = 0;
  Clock::time_point time;
  bool saw_fault = false;
};

struct CpuTally final : backend::NestedTally {
  backend::NestedCounts read() override { return std::move(counting->counts); }

  std::shared_ptr<Counting> counting = std::make_shared<Counting>();
};

const CpuCode& code_of(const backend::LaunchCommand& launch) {
  return static_cast<const CpuCode&>(*launch.code);
}

using cpu::expected_work;
Nanoseconds expected_work(const backend::LaunchCommand& launch) {
  const CpuCode& code = code_of(launch);
  return code.may_poll ? unknown_duration : code.expected_work(launch.config);
}
Nanoseconds expected_work(const backend::ProductCommand& product) {
  return Nanoseconds(nanoseconds_for(product.code->product));
}
Nanoseconds expected_work(const backend::LibraryCommand& library) {
  return Nanoseconds(library.call->nanoseconds);
}

class SequencedQueue final : public CpuQueue {
 public:
  SequencedQueue(Scheduler& scheduler, backend::AddressMap& memory)
      : scheduler_(scheduler),
        memory_(memory),
        pool_(scheduler.pool()),
        sequence_(scheduler.open_sequence()) {}
  ~SequencedQueue() override { scheduler_.close_sequence(sequence_); }

  void launch(const backend::Code& loaded, const LaunchConfig& config,
              std::span<const std::byte> arguments) override {
    const auto& code = static_cast<const CpuCode&>(loaded);
    Workspace::catch_crashes();
    if (!code.may_poll && is_short(code.expected_work(config)) &&
        sequence_->try_run_now([&] { run(code, config, arguments.data(), {}); })) {
      return;
    }
    if (config.cooperative) check_cooperative_grid(code, config);
    if (code.children) expect_children();
    sequence_->submit([this, &code, config, copy = AlignedBytes(arguments),
                       buffers = code.checks ? memory_.snapshot() : nullptr] {
      run(code, config, copy.data(), buffers);
    });
  }

  void copy(const backend::CopyCommand& command) override { submit(command); }
  void fill(const backend::FillCommand& command) override { submit(command); }
  void call(std::function<void()> function) override { sequence_->submit(std::move(function)); }
  void multiply(const backend::ProductCommand& command) override { submit(command); }
  void call_library(const backend::LibraryCommand& command) override { submit(command); }

  // The commands are one task, so the workers wake for the first and stay awake for the rest.
  void replay(const backend::Replay& replay) override {
    Workspace::catch_crashes();
    Nanoseconds work{};
    Buffers buffers;
    for (const backend::Command& command : *replay.commands()) {
      work += std::visit([](const auto& each) { return expected_work(each); }, command.work);
      const auto* launch = std::get_if<backend::LaunchCommand>(&command.work);
      if (launch && code_of(*launch).children) expect_children();
      if (launch && code_of(*launch).checks) buffers = memory_.snapshot();
      if (launch && launch->config.cooperative) {
        check_cooperative_grid(code_of(*launch), launch->config);
      }
    }
    run_or_submit(is_short(work), [this, commands = replay.commands(), buffers,
                                   bands = static_cast<const TiledReplay&>(replay).bands()] {
      for (std::size_t next = 0; next < commands->size();) {
        const auto band = bands->find(next);
        if (band == bands->end()) {
          std::visit([&](const auto& each) { run(each, buffers); }, (*commands)[next++].work);
          continue;
        }
        if (!sequence_->has_fault())
          run_band(band->second, std::span(*commands).subspan(next), sequence_->running_for(),
                   pool_, sequence_->waiters());
        next += band->second.launches;
      }
    });
  }

  void perform(const backend::Command& command, const Buffers& buffers,
               audit::Operation& operation) override {
    operation_ = &operation;
    const ScopeExit forget([&] { operation_ = nullptr; });
    std::visit([&](const auto& each) { run(each, buffers); }, command.work);
  }

  void start_tally() override { tallying_thread_ = std::this_thread::get_id(); }

  std::unique_ptr<backend::NestedTally> finish_tally() override {
    tallying_thread_ = std::thread::id();
    if (tally_) sequence_->submit([this] { counting_ = nullptr; });
    return std::move(tally_);
  }

  std::shared_ptr<backend::Marker> record(bool timed) override {
    auto marker = std::make_shared<CpuMarker>();
    marker->sequence = sequence_;
    if (timed)
      run_or_submit(true, [marker] {
        marker->time = Clock::now();
        marker->saw_fault = marker->sequence->has_fault();
      });
    marker->ticket = sequence_->last_ticket();
    return marker;
  }

  void wait(const std::shared_ptr<backend::Marker>& marker) override {
    if (!marker->is_reached()) sequence_->submit([marker] { marker->wait(); });
  }

  bool is_idle() override { return sequence_->has_reached(sequence_->last_ticket()); }
  void drain() override { sequence_->wait_for(sequence_->last_ticket()); }
  void report_fault() override { sequence_->rethrow_fault(); }

 private:
  bool is_short(Nanoseconds work) const { return work < longest_immediate_work * pool_.size(); }

  void run_or_submit(bool is_short, auto task) {
    if (!is_short || !sequence_->try_run_now(task)) sequence_->submit(std::move(task));
  }

  void expect_children() {
    if (tallying_thread_ != std::this_thread::get_id() || tally_) return;
    tally_ = std::make_unique<CpuTally>();
    sequence_->submit([this, counting = tally_->counting] { counting_ = counting; });
  }

  // A thread's kernels after its fault would read unfinished results, so they are skipped until it
  // is reported.
  void run(const CpuCode& code, const LaunchConfig& config, const std::byte* arguments,
           const Buffers& buffers) {
    if (sequence_->has_fault()) return;
    const Stoppable stoppable(code.image, sequence_->running_for());
    if (code.checks) return run_checked(code, config, arguments, buffers);
    Wakeup& waiters = sequence_->waiters();
    if (!code.children) return run_grid(code, config, arguments, pool_, waiters);
    nested_.run(code, config, arguments, pool_, waiters, counting_.get(), nullptr);
  }

  void run_checked(const CpuCode& code, const LaunchConfig& config, const std::byte* arguments,
                   const Buffers& buffers) {
    check::Verdicts& verdicts = *code.checks->verdicts;
    if (const auto repeat = verdicts.find({code, config, arguments}, *buffers)) {
      if (operation_) operation_->footprint = repeat->footprint;
      return run(*repeat->unchecked, config, arguments, {});
    }
    check::LaunchMemory memory(buffers, code, arguments,
                               operation_ ? operation_->stack : audit::HostStack());
    if (code.children) {
      nested_.run(code, config, arguments, pool_, sequence_->waiters(), counting_.get(), &memory);
    } else {
      Team team(pool_, sequence_->waiters());
      const auto trial = verdicts.has_failed_in_parallel
                             ? check::Trial::not_made
                             : check::check_in_parallel(code, config, arguments, memory, team);
      if (trial == check::Trial::failed) verdicts.has_failed_in_parallel = true;
      if (trial != check::Trial::passed) check::CheckedGrid(code, config, arguments, memory).run();
    }
    auto footprint = verdicts.add({code, config, arguments}, memory);
    if (operation_) operation_->footprint = std::move(footprint);
  }

  void run(const backend::LaunchCommand& launch, const Buffers& buffers) {
    run(code_of(launch), launch.config, launch.arguments.data(), buffers);
  }
  void run(const backend::ProductCommand& product, const Buffers&) {
    run_on_team("a matrix product", [&](Team& team) { run_product(product, team); });
  }
  void run(const backend::LibraryCommand& library, const Buffers&) {
    run_on_team(library.call->name, library.call->run);
  }
  void run_on_team(const char* name, const auto& work) try {
    if (sequence_->has_fault()) return;
    const IeeeArithmetic arithmetic;
    Team team(pool_, sequence_->waiters());
    work(team);
  } catch (const std::bad_alloc&) {
    throw DeviceError(std::string(name) + " ran out of memory");
  }
  void run(const auto& transfer, const Buffers&) {
    run_transfer(transfer, pool_, sequence_->waiters());
  }

  void submit(const auto& command) {
    run_or_submit(is_short(expected_work(command)), [this, command] { run(command, {}); });
  }

  Scheduler& scheduler_;
  backend::AddressMap& memory_;
  ThreadPool& pool_;
  std::shared_ptr<TaskSequence> sequence_;
  std::atomic<std::thread::id> tallying_thread_;
  std::unique_ptr<CpuTally> tally_;
  // The sequence's tasks use these.
  NestedQueue nested_;
  std::shared_ptr<Counting> counting_;
  audit::Operation* operation_ = nullptr;
};

}  // namespace

std::unique_ptr<backend::Queue> create_cpu_queue(Scheduler& scheduler,
                                                 backend::AddressMap& memory) {
  return std::make_unique<SequencedQueue>(scheduler, memory);
}

}  // namespace lanewise::cpu
