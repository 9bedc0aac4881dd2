#include "graph/recording.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "core/check_usage.h"
#include "core/kernel_state.h"
#include "core/texture_state.h"
#include "graph/visit_parts.h"
#include "support/aligned_bytes.h"

namespace lanewise::graph {
namespace {

using core::Access;
using core::Allocation;
using core::end_of;
using core::start_of;

constexpr std::size_t max_pattern_bytes = 256;

// Scratch buffers get addresses that no memory has and no other buffer shares. So they can be
// sliced, and are recognised when a struct holds one.
void* reserve_addresses(std::size_t bytes) {
  constexpr std::uintptr_t unmappable = std::uintptr_t{1} << 63;
  static std::atomic<std::uintptr_t> used = 0;
  return reinterpret_cast<void*>(unmappable | used.fetch_add(align_up(bytes + 1, 256)));
}

std::string to_string(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// The shortest start of `pattern` that repeats to give all of it.
std::string shortest_period(const std::string& pattern) {
  return pattern.substr(0, (pattern + pattern).find(pattern, 1));
}

// Takes bytes out of packed arguments, and leaves zeros.
std::string take(std::string& packed, std::size_t place, std::size_t size) {
  std::string taken = packed.substr(place, size);
  packed.replace(place, size, size, '\0');
  return taken;
}

// The entry with the greatest key that is at most `address`.
template <class Value>
const Value* at_or_before(const std::map<std::uintptr_t, Value>& map, std::uintptr_t address) {
  const auto after = map.upper_bound(address);
  return after == map.begin() ? nullptr : &std::prev(after)->second;
}

}  // namespace

bool is_slice_of(const AnyBuffer& part, const AnyBuffer& whole) {
  return Access::allocation(part) == Access::allocation(whole) &&
         start_of(whole) <= start_of(part) && end_of(part) <= end_of(whole);
}

std::string Node::name() const {
  if (kernel) return kernel->name();
  if (product) return "matmul";
  return type == Operation::Type::copy ? "copy" : "fill";
}

std::vector<std::size_t> Node::handles() const {
  std::vector<std::size_t> places;
  for (const Use& use : uses) {
    if (use.texture_format) places.push_back(use.place);
  }
  return places;
}

std::string_view Node::why_opaque() const {
  if (product) return "it is a matrix product";
  if (copies_array) return "it copies an array";
  if (!kernel) return {};
  const core::KernelState& state = Access::state(*kernel);
  if (state.parsed().is_checked) return "it is checked";
  if (state.parsed().is_stepped) return "it is being debugged";
  if (has_part) return "it takes an array that may be a view of another";
  if (config.cooperative) return "it is a cooperative launch";
  if (state.info().family) return "it launches kernels, or calls the device runtime";
  return state.info().code.bitcode.empty() ? "it was compiled by NVRTC" : "";
}

AnyBuffer Recording::add_scratch(std::size_t bytes) {
  if (bytes == 0) return device_->allocate(0, Memory::device);
  AnyBuffer buffer = Allocation::adopt(*device_, reserve_addresses(bytes), bytes, nullptr);
  Access::allocation(buffer)->is_placeholder = true;
  scratch_.emplace(start_of(buffer), buffer);
  return buffer;
}

void Recording::treat_as_scratch(const AnyBuffer& buffer) {
  if (buffer.empty()) return;
  check_usable(buffer);
  const Allocation& allocation = *Access::allocation(buffer);
  core::check_device(*device_, allocation.device, "buffer");
  if (buffer.size_bytes() != allocation.bytes || allocation.is_variable) {
    throw UsageError("only a whole buffer can be scratch, not a slice or a program's variable");
  }
  scratch_.emplace(start_of(buffer), buffer.reinterpret({}));
}

bool Recording::is_scratch(const AnyBuffer& buffer) const {
  const AnyBuffer* whole = at_or_before(scratch_, start_of(buffer));
  return whole && is_slice_of(buffer, *whole);
}

void Recording::add_label(Label label) {
  const std::uintptr_t start = start_of(label.buffer);
  if (auto* allocation = Access::allocation(label.buffer);
      allocation && label.buffer.size_bytes() == allocation->bytes) {
    allocation->known.set_name(label.name);
  }
  labels_.insert_or_assign(start, std::move(label));
}

const Label* Recording::label_of(const AnyBuffer& buffer) const {
  const Label* label = at_or_before(labels_, start_of(buffer));
  return label && is_slice_of(buffer, label->buffer) ? label : nullptr;
}

void Recording::add_launch(const Kernel& kernel, const LaunchConfig& config,
                           std::span<const std::byte> packed, const core::References& references,
                           std::map<std::string, std::uint32_t> constants) {
  for (const auto& pointer : references.pointers) check_usable(pointer.buffer);
  Node node{.kernel = kernel,
            .config = config,
            .bytes = to_string(constants.empty() ? packed.first(kernel.signature().argument_bytes)
                                                 : packed),
            .constants = std::move(constants),
            .reaches_further = references.reaches_further};
  for (const auto& [place, buffer, may_write] : references.pointers) {
    take(node.bytes, place, sizeof(void*));
    if (Access::allocation(buffer)->bytes > 0) add_use(node, place, buffer, may_write);
    node.has_part |= Access::allocation(buffer)->is_part;
  }
  for (const auto& handle : references.textures) add_texture(node, handle);
  for (const auto& parameter : references.parameters) add_parameter(node, parameter);
  if (references.reaches_further) {
    visit_parts(kernel.signature(), [&](const Part& part) {
      if (part.type.kind != Type::Kind::pointer) return;
      add_raw_address(node, part.place, !part.type.element.front().is_const);
    });
  }
  nodes_.push_back(std::move(node));
}

void Recording::add_copy(const AnyBuffer& to, const AnyBuffer& from) {
  if (to.empty()) return;
  check_usable(to);
  check_usable(from);
  Node& node = nodes_.emplace_back(Operation::Type::copy);
  add_use(node, 0, to, true);
  add_use(node, 1, from, false);
  node.copies_array = Access::allocation(to)->array || Access::allocation(from)->array;
}

void Recording::add_fill(const AnyBuffer& to, std::span<const std::byte> pattern) {
  if (pattern.empty() || pattern.size() > max_pattern_bytes ||
      to.size_bytes() % pattern.size() != 0) {
    throw UsageError(fmt::format(
        "cannot fill {} bytes with a pattern of {}: its size must divide theirs, and be at most {}",
        to.size_bytes(), pattern.size(), max_pattern_bytes));
  }
  if (to.empty()) return;
  check_usable(to);
  Node& node = nodes_.emplace_back(Operation::Type::fill);
  node.bytes = shortest_period(to_string(pattern));
  add_use(node, 0, to, true);
}

void Recording::add_matmul(const matmul::BoundRequest& product) {
  for (const AnyBuffer& buffer : product.buffers) check_usable(buffer);
  Node& node = nodes_.emplace_back(Operation::Type::matmul);
  node.product = std::make_shared<const matmul::Request>(product.request);
  for (std::size_t i = 0; i < product.buffers.size(); ++i) {
    add_use(node, i, product.buffers[i], i == matmul::c);
  }
}

void Recording::check(const Bindings& bindings) const {
  for (const Node& node : nodes_) {
    if (node.product) {
      matmul::check_placement(
          *node.product, std::span(bindings.buffers).subspan(node.uses[0].index, node.uses.size()));
    }
    if (node.type != Operation::Type::copy) continue;
    core::check_copy(*device_, bindings.buffers[node.uses[0].index],
                     bindings.buffers[node.uses[1].index]);
  }
}

void Recording::check_usable(const AnyBuffer& buffer) const {
  if (!is_scratch(buffer)) core::check_has_memory(buffer);
}

void Recording::add_use(Node& node, std::size_t place, const AnyBuffer& buffer, bool may_write) {
  node.uses.emplace_back(place, initial_.buffers.size(), may_write);
  initial_.buffers.push_back(buffer);
}

void Recording::add_parameter(Node& node, const core::References::Parameter& parameter) {
  const Type& type = *parameter.type;
  std::string bytes = take(node.bytes, parameter.place, type.size);
  const auto [first, last] = parameters_.equal_range(parameter.id);
  auto entry = std::find_if(first, last, [&](const auto& known) {
    return known.second.type.kind == type.kind && known.second.type.size == type.size;
  });
  if (entry == last) {
    entry = parameters_.emplace(parameter.id, ParameterValue{type, add_value(std::move(bytes))});
  }
  node.run_time[parameter.place] = {entry->second.value, 0, static_cast<std::uint32_t>(type.size)};
}

void Recording::add_texture(Node& node, const core::References::Handle& handle) {
  const auto& [place, texture] = handle;
  std::string bytes = take(node.bytes, place, sizeof(std::uint64_t));
  const auto [entry, is_new] = texture_values_.try_emplace(texture.get());
  if (is_new) entry->second = add_value(std::move(bytes));
  node.run_time[place] = {entry->second, 0, sizeof(std::uint64_t)};
  add_use(node, place, texture->memory(), texture->is_surface());
  node.uses.back().texture_format = texture->format();
  initial_.textures[node.uses.back().index] = {texture, entry->second};
}

void Recording::add_raw_address(Node& node, std::size_t place, bool may_write) {
  std::uintptr_t address = 0;
  std::memcpy(&address, &node.bytes[place], sizeof address);
  if (address == 0) return;
  std::string bytes = take(node.bytes, place, sizeof address);
  const AnyBuffer* whole = at_or_before(scratch_, address);
  // One past the end of real memory may be the start of another buffer.
  if (whole && address < end_of(*whole) + (Access::allocation(*whole)->is_placeholder ? 1 : 0)) {
    add_use(node, place, whole->slice(address - start_of(*whole)), may_write);
  } else {
    node.run_time[place] = {add_value(std::move(bytes)), 0, sizeof address};
  }
}

std::uint32_t Recording::add_value(std::string bytes) {
  initial_.values.push_back(std::move(bytes));
  return initial_.values.size() - 1;
}

}  // namespace lanewise::graph
