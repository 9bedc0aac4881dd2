#include "cpu/run/audited_queue.h"

#include <thread>

#include "cpu/audit/host_accesses.h"
#include "cpu/audit/timeline.h"
#include "cpu/audit/transfers.h"
#include "cpu/code/cpu_code.h"
#include "cpu/run/cooperative_grid.h"
#include "cpu/run/cpu_queue.h"
#include "support/scope_exit.h"

namespace lanewise::cpu {
namespace {

using namespace std::chrono_literals;
using backend::Command;

// For work that may be waiting for the host to go on.
constexpr auto patience = 20ms;

struct AuditedMarker final : backend::Marker {
  bool is_reached() const override { return inner->is_reached(); }
  void wait() const override { inner->wait(); }
  bool follows_fault() const override { return inner->follows_fault(); }
  double milliseconds_since(const Marker& start) const override {
    return inner->milliseconds_since(*static_cast<const AuditedMarker&>(start).inner);
  }

  std::shared_ptr<backend::Marker> inner;
  audit::Clock clock;
};

const CpuCode* code_of(const Command& command) {
  const auto* launch = std::get_if<backend::LaunchCommand>(&command.work);
  return launch ? static_cast<const CpuCode*>(launch->code) : nullptr;
}

bool may_wait(const Command& command) {
  const CpuCode* code = code_of(command);
  return code && (code->checks ? code->checks->may_wait_for_host : code->may_poll);
}

std::string name_of(const Command& command) {
  if (const CpuCode* code = code_of(command)) return "kernel '" + code->name + "'";
  if (std::holds_alternative<backend::CopyCommand>(command.work)) return "a copy";
  return std::holds_alternative<backend::FillCommand>(command.work) ? "a fill" : "a library";
}

class AuditedQueue final : public backend::Queue {
 public:
  AuditedQueue(std::unique_ptr<backend::Queue> inner, backend::AddressMap& memory)
      : inner_(static_cast<CpuQueue*>(inner.release())), memory_(memory) {}

  void launch(const backend::Code& code, const LaunchConfig& config,
              std::span<const std::byte> arguments) override {
    submit_one({backend::LaunchCommand{&code, config, AlignedBytes(arguments)}});
  }
  void copy(const backend::CopyCommand& command) override { submit_one({command}); }
  void fill(const backend::FillCommand& command) override { submit_one({command}); }
  void multiply(const backend::ProductCommand& command) override { submit_one({command}); }
  void call_library(const backend::LibraryCommand& command) override { submit_one({command}); }
  void replay(const backend::Replay& replay) override { submit(replay.commands()); }

  // The function may tell the rest of the program that it has been reached.
  void call(std::function<void()> function) override {
    std::unique_lock lock(mutex_);
    const bool was_idle = inner_->is_idle();
    inner_->call([clock = branches_.front().clock(), function = std::move(function)] {
      audit::note_seen(clock);
      function();
    });
    lock.unlock();
    if (was_idle) wait_a_little();
  }

  std::shared_ptr<backend::Marker> record(bool timed) override {
    const auto marker = std::make_shared<AuditedMarker>();
    const std::scoped_lock lock(mutex_);
    marker->inner = inner_->record(timed);
    marker->clock = branches_.front().clock();
    return marker;
  }

  void wait(const std::shared_ptr<backend::Marker>& marker) override {
    const std::scoped_lock lock(mutex_);
    if (const auto* audited = dynamic_cast<const AuditedMarker*>(marker.get()))
      branches_.front().follow(audited->clock);
    inner_->wait(marker);
  }

  bool is_idle() override { return inner_->is_idle(); }
  void drain() override { inner_->drain(); }
  void report_fault() override { inner_->report_fault(); }

 private:
  void submit_one(const Command& command) {
    submit(std::make_shared<const std::vector<Command>>(1, command));
  }

  void submit(const backend::Commands& commands) {
    for (const Command& command : *commands) {
      const auto* launch = std::get_if<backend::LaunchCommand>(&command.work);
      if (launch && launch->config.cooperative)
        check_cooperative_grid(*code_of(command), launch->config);
    }
    const audit::HostStack stack = audit::HostStack::here();
    const backend::AddressMap::Snapshot buffers = memory_.snapshot();
    std::unique_lock lock(mutex_);
    const bool was_idle = inner_->is_idle();
    const auto operations = order(*commands, stack);
    for (std::size_t i = 0; i < operations.size(); ++i) {
      inner_->call([=, this, operation = operations[i]] {
        const ScopeExit finish([&] { audit::finish(operation); });
        perform((*commands)[i], buffers, *operation);
      });
    }
    lock.unlock();
    if (!was_idle) return;
    std::ranges::any_of(*commands, may_wait) ? wait_a_little() : inner_->drain();
    audit::guard_host(stack);
  }

  // A command goes on in the branch of one that it waits for, if nothing else has.
  std::vector<std::shared_ptr<audit::Operation>> order(const std::vector<Command>& commands,
                                                       const audit::HostStack& stack) {
    const audit::Clock start = branches_.front().clock();
    std::vector<std::shared_ptr<audit::Operation>> operations;
    std::vector<std::uint32_t> last_in_branch;
    for (const Command& command : commands) {
      const std::size_t index =
          std::ranges::find_first_of(last_in_branch, command.after) - last_in_branch.begin();
      if (index == last_in_branch.size()) last_in_branch.emplace_back();
      if (index == branches_.size()) branches_.emplace_back();
      last_in_branch[index] = operations.size();
      audit::Timeline& branch = branches_[index];
      branch.follow(start);
      for (const std::uint32_t earlier : command.after) branch.follow(operations[earlier]->clock);
      operations.push_back(branch.add(name_of(command), stack));
    }
    for (std::size_t i = 1; i < last_in_branch.size(); ++i)
      branches_.front().follow(branches_[i].clock());
    return operations;
  }

  void perform(const Command& command, const backend::AddressMap::Snapshot& buffers,
               audit::Operation& operation) {
    inner_->perform(command, buffers, operation);
    if (const auto* copy = std::get_if<backend::CopyCommand>(&command.work)) {
      audit::note_transfer(operation, *copy, memory_);
    } else if (const auto* fill = std::get_if<backend::FillCommand>(&command.work)) {
      audit::note_transfer(operation, *fill, memory_);
    } else if (!operation.footprint) {
      audit::trust_open_memory();
    }
  }

  void wait_a_little() {
    const auto end = std::chrono::steady_clock::now() + patience;
    while (!inner_->is_idle() && std::chrono::steady_clock::now() < end)
      std::this_thread::sleep_for(20us);
  }

  const std::unique_ptr<CpuQueue> inner_;
  backend::AddressMap& memory_;
  std::mutex mutex_;
  std::vector<audit::Timeline> branches_{1};  // the first is the stream's own
};

}  // namespace

std::unique_ptr<backend::Queue> audit_queue(std::unique_ptr<backend::Queue> queue,
                                            backend::AddressMap& memory) {
  return std::make_unique<AuditedQueue>(std::move(queue), memory);
}

void note_seen(backend::Queue& queue, const backend::Marker* until) {
  const auto end = until ? nullptr : queue.record(false);
  audit::note_seen(static_cast<const AuditedMarker&>(until ? *until : *end).clock);
}

}  // namespace lanewise::cpu
