#include "cpu/run/children.h"

#include <fmt/format.h>

#include <bit>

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
  auto& shapes = loaded_[kernel];
  constexpr std::size_t most_exact_shapes = 3;
  const bool is_padded = shapes.size() >= most_exact_shapes && block.x == block.volume() &&
                         !shapes.contains({block.x, 1, 1, 0});
  if (is_padded) block.x = std::bit_ceil(std::max<std::uint64_t>(block.x, 32));
  const std::array<std::int64_t, 4> key{block.x, block.y, block.z, is_padded};
  if (const auto found = shapes.find(key); found != shapes.end()) return found->second;

  const protocol::Child& child = find(kernel);
  protocol::KernelOrder order = lineage_.order;
  order.variant.symbol = child.symbol;
  order.variant.specialization = {.block = block};
  order.variant.is_padded = is_padded;
  const cache::Found binary = backend_.compile(order, child.name, *lineage_.store);
  std::unique_ptr<backend::Code> code = backend_.load(
      binary.entry->bytes, {.name = child.name, .argument_bytes = child.argument_bytes});
  std::vector<std::size_t> offsets = lineage_.offsets_of(code->variables);
  return shapes[key] = {std::move(code), block, is_padded, child.argument_bytes,
                        std::move(offsets)};
}

}  // namespace lanewise::cpu
