#include "raw/stand_ins.h"

#include <unistd.h>

#include "cache/store.h"
#include "protocol/cuda.h"
#include "support/background.h"
#include "support/before_exit.h"
#include "support/scope_exit.h"
#include "support/settings.h"

namespace lanewise::raw {
namespace {

using protocol::Specialization;

// A library's kernels are many and large, and a program uses few of them.
constexpr std::size_t most_kernels = 48;
constexpr std::size_t most_bitcode_bytes = 64 << 10;
constexpr unsigned least_cores = 4;

class Compiles {
 public:
  static Compiles& instance() {
    static auto& compiles = *new Compiles;
    return compiles;
  }

  // The end of the process waits for a kernel's own code, so that the next run finds it.
  std::shared_future<void> start(std::shared_ptr<const core::KernelState> kernel,
                                 Specialization facts) {
    const std::scoped_lock lock(mutex_);
    if (stop_.stop_requested()) return std::async(std::launch::deferred, [] {});
    const Background background{facts.block == Specialization::any_block ? stop_.get_token()
                                                                         : std::stop_token()};
    return started_.emplace_back(std::async(
        std::launch::async, [=, kernel = std::move(kernel), facts = std::move(facts)]() mutable {
          block_signals_except_faults();
          Background::current = &background;
          std::exchange(kernel, nullptr)->precompile(facts);
        }));
  }

 private:
  Compiles() {
    call_before_exit([] { instance().finish(); });
  }

  void finish() {
    if (getpid() != process_) return;
    const std::scoped_lock lock(mutex_);
    stop_.request_stop();
    for (const auto& compile : started_) compile.wait();
  }

  const pid_t process_ = getpid();
  std::mutex mutex_;
  std::stop_source stop_;
  std::vector<std::shared_future<void>> started_;
};

bool has_stand_in(const core::KernelState& kernel) {
  return !kernel.info().family && kernel.info().code.bitcode.size() <= most_bitcode_bytes;
}

// Work in the background that has been stopped takes what the cache has, and nothing else.
bool load_from_cache(core::KernelState& kernel, const Specialization& facts, const Dim3& grid) try {
  std::stop_source stop;
  stop.request_stop();
  const Background stopped{stop.get_token()};
  Background::current = &stopped;
  const ScopeExit restore([] { Background::current = nullptr; });
  kernel.variant(facts, grid);
  return true;
} catch (const CompileError&) {
  return false;
}

}  // namespace

// Loading code may wait for all running kernels, and so must not come later than it would have if
// one of them may be waiting for the host.
std::shared_ptr<StandIns> StandIns::create(const std::shared_ptr<core::ProgramState>& program) {
  const std::vector<core::KernelState*> kernels = program->kernels();
  const auto may_signal = [](const core::KernelState* kernel) {
    return kernel->info().code.may_signal;
  };
  if (program->device().properties().kind != DeviceKind::cuda || kernels.size() < 2 ||
      kernels.size() > most_kernels || std::ranges::any_of(kernels, may_signal) ||
      std::thread::hardware_concurrency() < least_cores ||
      program->cache()->options().max_memory_bytes == 0 || !dump_folder().empty()) {
    return nullptr;
  }
  return std::make_shared<StandIns>(program);
}

bool StandIns::is_pending(core::KernelState& kernel, const Specialization& facts,
                          const Dim3& grid) {
  const std::scoped_lock lock(mutex_);
  const auto order = std::ranges::find_if(
      orders_, [&](const Order& each) { return each.kernel == &kernel && each.facts == facts; });
  if (order != orders_.end())
    return order->done.wait_for(std::chrono::seconds(0)) == std::future_status::timeout;
  if (load_from_cache(kernel, facts, grid)) return false;
  for (const core::KernelState* other :
       orders_.empty() ? program_->kernels() : std::vector<core::KernelState*>()) {
    if (other != &kernel && has_stand_in(*other))
      Compiles::instance().start({program_, other}, {Specialization::any_block});
  }
  orders_.push_back({&kernel, facts, Compiles::instance().start({program_, &kernel}, facts)});
  return true;
}

core::LoadedVariant& StandIns::variant(core::KernelState& kernel, Specialization facts,
                                       const Dim3& grid) {
  if (core::LoadedVariant* own = kernel.loaded_variant(facts, grid)) return *own;
  if (has_stand_in(kernel) && is_pending(kernel, facts, grid)) {
    try {
      core::LoadedVariant& stand_in = kernel.variant({Specialization::any_block}, 1);
      if (protocol::fits_in_registers(stand_in.code().info.registers, facts.block)) return stand_in;
    } catch (const CompileError&) {  // NOLINT(bugprone-empty-catch): its own code has the last word
    }
  }
  return kernel.variant(std::move(facts), grid);
}

}  // namespace lanewise::raw
