#include "cpu/run/children.h"

#include <fmt/format.h>

#include "lanewise/cache.h"

namespace lanewise::cpu {

const protocol::Child& Children::find(std::uint32_t kernel) const {
  const auto& children = lineage_.family.children;
  const auto found = std::ranges::find(children, kernel, &protocol::Child::id);
  if (found != children.end()) return *found;
  throw DeviceError(
      fmt::format("kernel '{}' failed: it launched through a pointer to no kernel", lineage_.name));
}

const Children::Loaded& Children::load(std::uint32_t kernel, Dim3 block) {
  const std::scoped_lock lock(mutex_);
  const std::array<std::int64_t, 4> key{kernel, block.x, block.y, block.z};
  if (const auto found = loaded_.find(key); found != loaded_.end()) return found->second;

  const protocol::Child& child = find(kernel);
  protocol::KernelOrder order = lineage_.order;
  order.variant.symbol = child.symbol;
  order.variant.specialization = {.block = block};
  const cache::Found binary = backend_.compile(order, child.name, *lineage_.store);
  std::unique_ptr<backend::Code> code = backend_.load(binary.entry->bytes, {.name = child.name});
  std::vector<std::size_t> offsets = lineage_.offsets_of(code->variables);
  return loaded_[key] = {std::move(code), child.argument_bytes, std::move(offsets)};
}

}  // namespace lanewise::cpu
