#include "window/pattern.h"

#include "core/loaded_variant.h"
#include "core/program_state.h"

namespace lanewise::window {
namespace {

constexpr std::size_t most_constants = 16;  // of one kernel

bool uses(const backend::Code& code, const std::string& symbol) {
  return std::ranges::count(code.variables, symbol) +
             std::ranges::count(code.constants, symbol, &backend::ConstantCopy::symbol) >
         0;
}

}  // namespace

Pattern::Pattern(core::DeviceState& device, std::span<const Entry> entries)
    : device_(&device), entries_(entries.begin(), entries.end()) {
  for (std::uint32_t index = 0; index < entries_.size(); ++index) {
    const auto* launch = std::get_if<Entry::Launch>(&entries_[index].work);
    if (!launch) continue;
    add_kernel(*launch);
    add_slots(index, launch->outline->parts);
  }
  for (std::uint32_t index = 0; index < constants_.size(); ++index)
    add_slots(entries_.size() + index, *constants_[index].parts);
  regroup(entries_);
}

void Pattern::add_kernel(const Entry::Launch& launch) {
  const auto [entry, is_new] =
      kernels_.try_emplace(launch.outline, Reader{launch.outline->shared_from_this()});
  if (!is_new) return;
  const core::KernelState& kernel = *launch.outline->kernel;
  std::vector<std::uint32_t>& own = entry->second.constants;
  for (const protocol::VariableInfo& info : kernel.parsed().variables) {
    if (!info.in_constant_memory || info.type.size != info.size || own.size() == most_constants ||
        !uses(launch.variant->code(), info.symbol))
      continue;
    Constant constant{info.symbol, kernel.program().storage(info.symbol)};
    const auto same =
        std::ranges::find(constants_, core::start_of(constant.storage),
                          [](const Constant& each) { return core::start_of(each.storage); });
    const auto index = static_cast<std::uint32_t>(same - constants_.begin());
    if (same == constants_.end()) {
      if (!core::Access::allocation(constant.storage)->value) continue;
      constant.parts = std::make_shared<Parts>(std::array{Field{.type = info.type}});
      if (!refresh(constant) || constant.value.reach(Memory::pinned)) continue;
      constants_.push_back(std::move(constant));
    }
    own.push_back(index);
  }
}

bool Pattern::refresh(Constant& constant) const {
  const core::Allocation& variable = *core::Access::allocation(constant.storage);
  if (variable.may_change_unseen || !variable.value->read(constant.value.bytes)) return false;
  constant.value.find_targets(*device_, *constant.parts);
  return true;
}

// Floats and unknown addresses are parameters from the start, so that a cached plan serves them
// all.
void Pattern::add_slots(std::uint32_t owner, const Parts& parts) {
  const Arguments& arguments = arguments_of(owner, entries_);
  for (const Scalar& scalar : parts.scalars) {
    const auto holds_it = [&](const Target& target) {
      return target.place <= scalar.place &&
             scalar.place + scalar.size <= target.place + sizeof(void*);
    };
    if (std::ranges::any_of(arguments.targets, holds_it)) continue;
    const std::uint64_t value = scalar.in(arguments.bytes);
    slots_.push_back({owner, scalar, value,
                      scalar.kind == Scalar::Kind::floating ||
                          (scalar.kind == Scalar::Kind::pointer && value != 0),
                      0});
  }
}

// Proofs need to know that two kernels get the same size, even if it changes.
void Pattern::regroup(std::span<const Entry> entries) {
  std::map<std::tuple<std::uint32_t, std::uint8_t, std::uint64_t>, std::uint32_t> leaders;
  for (std::uint32_t index = 0; index < slots_.size(); ++index) {
    Slot& slot = slots_[index];
    slot.leader =
        slot.scalar.kind != Scalar::Kind::integer
            ? index
            : leaders.try_emplace({slot.leader, slot.scalar.size, value_of(slot, entries)}, index)
                  .first->second;
  }
}

Pattern::Fit Pattern::widen(std::span<const Entry> entries) {
  const auto is_same = [](const Entry& a, const Entry& b) {
    return a.work == b.work && a.arguments.targets == b.arguments.targets;
  };
  if (!std::ranges::equal(entries, entries_, is_same)) return Fit::never;
  Fit fit = Fit::fits;
  for (Constant& constant : constants_) {
    const std::vector<Target> before = constant.value.targets;
    if (!refresh(constant) || constant.value.targets != before) return Fit::never;
  }
  for (Slot& slot : slots_) {
    if (slot.scalar.kind == Scalar::Kind::floating) continue;
    const std::uint64_t value = value_of(slot, entries);
    if (value == (slot.is_parameter ? value_of(slots_[slot.leader], entries) : slot.first_value))
      continue;
    slot.is_parameter = true;
    fit = Fit::widened;
  }
  if (fit == Fit::widened) regroup(entries);
  return fit;
}

}  // namespace lanewise::window
