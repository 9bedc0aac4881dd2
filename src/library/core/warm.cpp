// KernelCache::warm: does again what a profile recorded, on many threads.

#include <exception>
#include <mutex>

#include "cache/ask.h"
#include "core/check_usage.h"
#include "core/program_state.h"
#include "support/in_parallel.h"
#include "support/read_file.h"

namespace lanewise {
namespace {

using core::Access;
using core::ProgramState;

struct Task {
  std::string name;
  std::function<void()> run;
};

class Warmer {
 public:
  Warmer(cache::Store& store, std::size_t total, const KernelCache::Progress& progress)
      : store_(store), total_(total), progress_(progress) {}

  void run(const std::vector<Task>& tasks) {
    run_in_parallel(tasks.size(), [&](std::size_t index) {
      const cache::Store::Pinning pinning(store_);
      run(tasks[index]);
    });
  }

  void throw_first_error() const {
    if (first_error_) std::rethrow_exception(first_error_);
  }

 private:
  void run(const Task& task) {
    try {
      task.run();
      std::scoped_lock lock(mutex_);
      if (progress_) progress_(++done_, total_, task.name);
    } catch (...) {
      std::scoped_lock lock(mutex_);
      if (!first_error_) first_error_ = std::current_exception();
    }
  }

  cache::Store& store_;
  const std::size_t total_;
  const KernelCache::Progress& progress_;
  std::mutex mutex_;
  std::size_t done_ = 0;
  std::exception_ptr first_error_;
};

std::vector<Source> current_sources(const cache::ProgramUse& program) {
  std::vector<Source> sources = program.sources;
  if (sources.empty()) throw UsageError("the profile has a program with no source");
  for (auto& [path, text] : sources) {
    const std::filesystem::path file = program.options.directory / path;
    std::error_code unreachable;
    if (program.files.contains(path) && is_regular_file(file, unreachable)) {
      text = read_file(file);
    }
  }
  return sources;
}

void build(ProgramState& program, const cache::KernelUse& use) {
  core::KernelState& kernel = program.kernel(use.lookup);
  core::check_shape(program.device().properties(), kernel.info(), {.block = use.facts.block});
  kernel.with(use.choices).prepare_for_any_grid(use.facts);
}

}  // namespace

void KernelCache::warm(const Profile& profile, const Device& device,
                       const Progress& progress) const {
  const cache::Workload& workload = Access::state(profile);
  core::DeviceState& target = Access::state(device);
  if (workload.has_lost_graphs) {
    state_->log(
        LogLevel::warning,
        "the profile's graphs come from another build of Lanewise; record it again to warm them");
  }

  std::vector<std::unique_ptr<ProgramState>> programs(workload.programs.size());
  std::vector<Task> first, second;
  for (std::size_t index = 0; index < programs.size(); ++index) {
    const cache::ProgramUse& use = workload.programs[index];
    std::unique_ptr<ProgramState>& program = programs[index];
    first.emplace_back(use.sources.empty() ? "" : use.sources.front().path, [&] {
      program = std::make_unique<ProgramState>(target, current_sources(use), use.options, state_);
    });
    for (const cache::KernelUse& kernel : use.kernels) {
      second.emplace_back(kernel.name, [&] {
        if (!program) throw CompileError("its program does not compile");
        build(*program, kernel);
      });
    }
  }
  for (const cache::Question& question : workload.questions) {
    second.emplace_back("a graph's plan", [&] { cache::ask_encoded(*state_, question); });
  }
  for (const cache::GeneratedKernel& kernel : workload.generated) {
    if (kernel.architecture != device.properties().architecture) continue;
    second.emplace_back(kernel.name, [&] {
      target.backend().compile(protocol::decode<protocol::KernelOrder>(kernel.order), kernel.name,
                               *state_);
    });
  }

  Warmer warmer(*state_, first.size() + second.size(), progress);
  warmer.run(first);
  warmer.run(second);
  warmer.throw_first_error();
}

}  // namespace lanewise
