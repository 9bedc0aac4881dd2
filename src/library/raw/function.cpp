#include "raw/function.h"

#include <cstring>

#include "core/check_usage.h"
#include "core/kernel_state.h"
#include "core/reach.h"
#include "explain/describe.h"
#include "measure/profile.h"
#include "raw/stand_ins.h"
#include "raw/textures.h"
#include "support/aligned_bytes.h"
#include "support/types.h"
#include "window/entry.h"
#include "window/plan.h"

namespace lanewise::raw {
namespace {

constexpr int usual_block = 256;

}  // namespace

Function::Function(Device& device, std::shared_ptr<core::KernelState> kernel,
                   int compute_capability, std::shared_ptr<StandIns> stand_ins)
    : device(device),
      compute_capability(compute_capability),
      kernel_(*kernel),
      signature_(kernel->signature()),
      outline_(std::make_shared<window::KernelOutline>(std::move(kernel))),
      stand_ins_(std::move(stand_ins)) {}

const std::string& Function::symbol() const { return kernel_.info().symbol; }

int Function::max_threads() const {
  const int bound = signature_.max_threads_per_block;
  const int most = device.properties().max_threads_per_block;
  return bound > 0 ? std::min(bound, most) : most;
}

// A GPU's other variants may need other numbers of registers, so this one answers questions about
// occupancy and then runs the cooperative launches that rely on the answers.
core::LoadedVariant& Function::general_variant(Dim3 block) {
  return kernel_.variant(
      device.services ? protocol::Specialization{block} : core::Reach().facts(block), 1);
}

Function::Resources Function::resources() {
  // Programs divide by the registers, and 32 leave room for all of a core's threads.
  if (!device.services) return {kernel_.info().code.static_shared_bytes, 0, 32};
  const CodeInfo& code = general_variant(std::min(usual_block, max_threads())).code().info;
  return {code.static_shared_bytes, code.local_bytes, code.registers};
}

int Function::resident_blocks(int threads, std::size_t shared_bytes) {
  knows_occupancy_ = true;
  return resident_blocks(threads, threads, shared_bytes);
}

// The code for one size stands for that of the others, until the best has been found.
BlockSuggestion Function::suggest_block(const std::function<std::size_t(int)>& shared_bytes,
                                        int most_threads) {
  const int most = most_threads == 0 ? max_threads() : std::min(most_threads, max_threads());
  int best = 0;
  int most_resident = 0;
  for (int threads = most; threads > 0; threads = (threads - 1) / 32 * 32) {
    const int blocks =
        resident_blocks(std::min(usual_block, max_threads()), threads, shared_bytes(threads));
    if (blocks * threads <= most_resident) continue;
    best = threads;
    most_resident = blocks * threads;
  }
  if (best == 0) return {};
  return {best, resident_blocks(best, shared_bytes(best)) * device.properties().processors};
}

int Function::resident_blocks(int compiled_threads, int threads, std::size_t shared_bytes) {
  if (threads > max_threads() || shared_bytes > max_shared_bytes()) return 0;
  if (device.services) {
    const LaunchConfig config{1, threads, static_cast<std::int64_t>(shared_bytes)};
    return explain::describe(kernel_, general_variant(compiled_threads), config)
        .gpu->blocks_per_processor;
  }
  const std::size_t in_all =
      std::max<std::size_t>(shared_bytes + resources().static_shared_bytes, 1);
  return static_cast<int>(
      std::min<std::size_t>({cpu_resident_blocks, cpu_resident_threads / align_up(threads, 32),
                             device.properties().max_shared_bytes / in_all}));
}

std::size_t Function::max_shared_bytes() {
  if (const std::int64_t allowed = allowed_shared_bytes_; allowed >= 0) return allowed;
  return default_shared_bytes - std::min(default_shared_bytes, resources().static_shared_bytes);
}

void Function::allow_shared_bytes(std::size_t bytes) {
  const std::size_t most = device.properties().max_shared_bytes;
  require(bytes <= most && resources().static_shared_bytes <= most - bytes);
  allowed_shared_bytes_ = static_cast<std::int64_t>(bytes);
}

void Function::check_shape(const LaunchConfig& config) {
  if (config.cooperative && kernel_.info().family) {
    lack("a cooperative launch of a kernel that launches kernels");
  }
  try {
    core::check_shape(device.properties(), kernel_.info(), config);
  } catch (const UsageError&) {
    throw Refusal{Status::invalid_value};
  }
  // The CPU holds far more than it promises, which serves programs that assume a large GPU.
  if (config.cooperative && !device.services && knows_occupancy_) {
    const int blocks =
        resident_blocks(static_cast<int>(config.block.volume()), config.shared_bytes);
    require(config.grid.volume() <= std::int64_t{blocks} * device.properties().processors,
            Status::cooperative_too_large);
  }
}

void Function::pack(const void* const* values, std::byte* packed) const {
  require(values || signature_.parameters.empty());
  std::memset(packed, 0, signature_.argument_bytes);
  for (const Field& parameter : signature_.parameters) {
    require(*values != nullptr);
    std::memcpy(packed + parameter.offset, *values++, parameter.type.size);
  }
}

core::LoadedVariant& Function::variant(const LaunchConfig& config, const std::byte* packed) {
  core::Reach reach;
  for (const core::AddressWord& word : outline_->parts.words) {
    using enum core::AddressWord::Kind;
    const std::uint64_t value = word.in(packed);
    const auto* address = reinterpret_cast<const void*>(value);
    if (word.kind == texture) {
      add_texture(reach, device, word.place, value);
    } else if (word.kind == pointer || (word.may_be_address(value) &&
                                        kernel_.device().backend().addresses().find(address))) {
      reach.add_address(kernel_.device(), address, word.may_write);
    }
  }
  core::LoadedVariant& chosen =
      config.cooperative && device.services ? general_variant(config.block)
      : stand_ins_ ? stand_ins_->variant(kernel_, reach.facts(config.block), config.grid)
                   : kernel_.variant(reach.facts(config.block), config.grid);
  const std::int64_t allowed = allowed_shared_bytes_;
  const std::size_t in_all = chosen.code().info.static_shared_bytes + config.shared_bytes;
  require(config.shared_bytes >= 0 && in_all <= device.properties().max_shared_bytes &&
          (allowed >= 0 ? config.shared_bytes <= allowed
                        : config.shared_bytes == 0 || in_all <= default_shared_bytes));
  if (observe::is_profiling()) [[unlikely]]
    chosen.set_estimator([&] { return window::make_estimator(*outline_, chosen); });
  return chosen;
}

}  // namespace lanewise::raw
