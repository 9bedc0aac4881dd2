#include "graph/executable_state.h"

#include <fmt/format.h>

#include "cache/store.h"
#include "core/check_usage.h"
#include "core/numbers.h"
#include "core/submit.h"
#include "core/texture_state.h"
#include "support/types.h"

namespace lanewise::graph {
namespace {

using core::Access;
using core::end_of;
using core::start_of;

std::atomic<std::uint64_t> executables_made = 0;

void check_replacement(const AnyBuffer& original, const AnyBuffer& replacement) {
  core::check_has_memory(original);
  core::check_has_memory(replacement);
  if (original.size() != replacement.size() ||
      original.element_type() != replacement.element_type()) {
    throw UsageError(fmt::format("a buffer of {} {} cannot be replaced by one of {} {}",
                                 original.size(), describe(original.element_type()),
                                 replacement.size(), describe(replacement.element_type())));
  }
  if (!original.empty()) {
    const auto& before = Access::allocation(original)->array;
    const auto& after = Access::allocation(replacement)->array;
    if (before && after ? *before != *after : before || after) {
      throw UsageError("an array can be exchanged only with another of its shape");
    }
  }
  if (replacement.is_read_only() && !original.is_read_only()) {
    throw UsageError("a writable buffer cannot be replaced by a read-only one");
  }
}

// For the uses among these that are textures or surfaces: the same views of the new buffers.
std::map<std::uint32_t, BoundTexture> move_textures(
    const Bindings& initial, const std::map<std::uint32_t, AnyBuffer>& buffers) {
  std::map<std::uint32_t, BoundTexture> moved;
  std::map<std::uint32_t, std::shared_ptr<const core::TextureState>> by_value;
  for (const auto& [use, buffer] : buffers) {
    const auto found = initial.textures.find(use);
    if (found == initial.textures.end()) continue;
    const auto& [old, value] = found->second;
    auto& texture = by_value[value];
    if (!texture) texture = std::make_shared<core::TextureState>(buffer, old->description());
    moved[use] = {texture, value};
  }
  return moved;
}

}  // namespace

ExecutableState::ExecutableState(Recording recording, const GraphOptions& options)
    : recording_(std::move(recording)),
      name_(fmt::format("graph {}", ++executables_made)),
      fuse_(options.fuse),
      bindings_(recording_.initial()) {
  for (std::uint32_t use = 0; use < bindings_.buffers.size(); ++use) {
    uses_by_address_.emplace(start_of(bindings_.buffers[use]), use);
  }
  plan();
  current_ = preferred_.get();
}

void ExecutableState::plan() {
  std::map<const core::KernelState*, const core::Definition*> definitions;
  for (const Node& node : recording_.nodes()) {
    if (!node.kernel) continue;
    const core::KernelState& kernel = Access::state(*node.kernel);
    if (kernel.parsed().function_pointers.are_followed) definitions[&kernel] = &kernel.definition();
  }
  const auto schedule = [&](Planning planning) {
    return std::make_unique<Schedule>(recording_, recording_.initial(), planning, kept_);
  };
  try {
    preferred_ = schedule(fuse_ ? Planning::fused : Planning::unfused);
  } catch (const Error& error) {
    // If the fault is the user's, this throws again, in the terms of the user's own kernels.
    plain_ = Planning::in_order;
    preferred_ = schedule(plain_);
    failure_ = fmt::format("planning failed: {}", error.what());
    if (static std::atomic_flag has_warned; !has_warned.test_and_set()) {
      device().cache()->log(LogLevel::warning,
                            fmt::format("a graph's nodes run one by one, because {}", failure_));
    }
  }
  definitions_ = std::move(definitions);
  fallback_ = nullptr;
}

void ExecutableState::set(const Argument::Changing& parameter) {
  std::map<std::uint32_t, std::string> values;
  const auto [first, last] = recording_.parameters().equal_range(parameter.id);
  if (first == last) throw UsageError("no node of the graph uses this parameter");
  for (auto entry = first; entry != last; ++entry) {
    const Type& type = entry->second.type;
    std::string& bytes = values[entry->second.value] = std::string(type.size, '\0');
    const auto store = [&](auto number) {
      if (core::store_number(reinterpret_cast<std::byte*>(bytes.data()), type, number)) return;
      throw UsageError(fmt::format("{} does not fit a parameter of type {}", number, type.name));
    };
    std::visit(store, parameter.value);
  }
  const std::scoped_lock lock(mutex_);
  for (auto& [value, bytes] : values) bindings_.values[value] = std::move(bytes);
  current_ = nullptr;
}

void ExecutableState::bind(const AnyBuffer& original, const AnyBuffer& replacement) {
  check_replacement(original, replacement);
  if (original.empty()) return;
  core::check_device(device(), Access::allocation(replacement)->device, "replacement");
  std::map<std::uint32_t, AnyBuffer> buffers;
  const auto last = uses_by_address_.upper_bound(end_of(original));
  for (auto entry = uses_by_address_.lower_bound(start_of(original)); entry != last; ++entry) {
    const AnyBuffer& used = recording_.initial().buffers[entry->second];
    if (!is_slice_of(used, original)) continue;
    const std::size_t offset = start_of(used) - start_of(original);
    buffers[entry->second] = replacement.reinterpret({})
                                 .slice(offset, used.size_bytes())
                                 .reinterpret(used.element_type());
  }
  if (buffers.empty()) throw UsageError("no node of the graph uses the buffer to be replaced");
  const auto textures = move_textures(recording_.initial(), buffers);
  const std::scoped_lock lock(mutex_);
  for (auto& [use, buffer] : buffers) bindings_.buffers[use] = std::move(buffer);
  for (const auto& [use, bound] : textures) {
    const std::uint64_t handle = bound.texture->handle();
    bindings_.values[bound.value].assign(reinterpret_cast<const char*>(&handle), sizeof handle);
    bindings_.textures[use] = bound;
  }
  current_ = nullptr;
}

Schedule& ExecutableState::current() {
  const auto is_redefined = [](const auto& each) {
    return &each.first->definition() != each.second;
  };
  if (std::ranges::any_of(definitions_, is_redefined)) {
    current_ = nullptr;
    plan();
  }
  if (current_) return *current_;
  recording_.check(bindings_);
  const std::optional<std::string> obstacle = preferred_->update(bindings_);
  if (obstacle && (!fallback_ || fallback_->update(bindings_))) {
    fallback_ = std::make_unique<Schedule>(recording_, bindings_, plain_, kept_);
  }
  obstacle_ = fuse_ ? obstacle.value_or("") : "";
  current_ = (obstacle ? fallback_ : preferred_).get();
  return *current_;
}

void ExecutableState::run(core::StreamState& stream) {
  const std::scoped_lock lock(mutex_);
  try {
    current();
  } catch (const Error&) {
    observe::count_refusal(device(), {observe::Kind::graph, name_});
    throw;
  }
  if (last_queue_ != stream.queue) {
    // Runs share their scratch memory.
    if (last_queue_ && !last_queue_->is_idle()) observe::wait(stream, last_queue_->record(false));
    last_queue_ = stream.queue;
  }
  current_->submit(stream, name_);
}

ExecutableState::View ExecutableState::view() {
  std::unique_lock lock(mutex_);
  const Schedule& schedule = current();
  return {std::move(lock), recording_, bindings_, schedule,
          failure_.empty() ? obstacle_ : failure_};
}

}  // namespace lanewise::graph
