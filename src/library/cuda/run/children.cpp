#include "cuda/run/children.h"

#include <fmt/format.h>
#include "lanewise/error.h"

namespace lanewise::cuda {
namespace {

protocol::BlockBounds largest_block(const protocol::Family& family) {
  return {std::max(family.first_blocks.threads, family.later_blocks.threads),
          std::max(family.first_blocks.shared_bytes, family.later_blocks.shared_bytes)};
}

// A multiprocessor has named barriers for only four such blocks, so they are not made smaller.
int resident_threads(const protocol::Family& family) {
  return largest_block(family).threads <= 512 ? 512 : 1024;
}

}  // namespace

protocol::KernelOrder order_resident_kernel(const backend::Lineage& lineage) {
  protocol::Variant variant{.code = lineage.order.variant.code,
                            .specialization = {.block = resident_threads(lineage.family)},
                            .children = std::vector<std::string>()};
  for (const protocol::Child& child : lineage.family.children) {
    variant.children->push_back(child.symbol);
  }
  return {.variant = std::move(variant), .optimization = lineage.order.optimization};
}

Signature resident_signature(const std::string& parent) {
  return {.name = fmt::format("children of {}", parent),
          .parameters = {Field{}},
          .argument_bytes = sizeof(abi::Setup)};
}

Children::Children(Context& context, const backend::Lineage& lineage,
                   std::unique_ptr<Function> resident, std::uint32_t static_shared_bytes)
    : resident_(std::move(resident)),
      variable_offsets_(lineage.offsets_of(resident_->variables)),
      argument_bytes_(lineage.family.most_argument_bytes()) {
  const protocol::Family& family = lineage.family;
  const int threads = resident_threads(family);
  // A GPU such as the T4 gives a block only 64 KiB, so its children may get less than the usual
  // most.
  const std::size_t room = (context.attribute(DeviceAttribute::max_shared_bytes_opt_in) -
                            resident_->info.static_shared_bytes) /
                           abi::team_shared_alignment * abi::team_shared_alignment;
  if (static_shared_bytes > room) {
    throw UsageError(fmt::format(
        "kernel '{}': a child has {} bytes of shared memory, but this GPU has room for {}",
        lineage.name, static_shared_bytes, room));
  }
  max_shared_bytes_ =
      std::min<std::size_t>(nested::max_child_shared_bytes, room - static_shared_bytes);

  // Room for the largest team, and for more as far as that leaves the multiprocessor full.
  const std::size_t team_bytes = align_up(static_shared_bytes + largest_block(family).shared_bytes,
                                          abi::team_shared_alignment);
  const std::size_t warps = threads / 32;
  config_ = {.block = threads,
             .shared_bytes = static_cast<std::int64_t>(
                 std::min(room, std::clamp(warps * 2048, team_bytes, warps * team_bytes)))};
  ExecutionPlan plan;
  resident_->describe(config_, plan);
  config_.grid = std::max(1, plan.gpu->blocks_per_processor) *
                 context.attribute(DeviceAttribute::multiprocessors);
  setup_ = {.root_kernel = family.id,
            .later_threads = family.later_blocks.threads,
            .later_shared_bytes = std::min(family.later_blocks.shared_bytes, max_shared_bytes_),
            .static_shared_bytes = static_shared_bytes,
            .resident_shared_bytes = static_cast<std::uint32_t>(config_.shared_bytes)};
  const Context::Scope scope(context);
  setup_.mailbox = context.nested_failures().open(context, lineage.name, family);
}

AlignedBytes Children::arguments(const nested::Storage& storage, abi::Board* board,
                                 const std::byte* parents_arguments) const {
  abi::Setup setup = setup_;
  setup.storage = storage;
  setup.storage.max_shared_bytes = max_shared_bytes_;
  setup.board = board;
  const auto first = std::as_bytes(std::span(&setup, 1));
  std::vector<std::byte> bytes(first.begin(), first.end());
  for (const std::size_t offset : variable_offsets_) {
    bytes.insert(bytes.end(), parents_arguments + offset,
                 parents_arguments + offset + sizeof(void*));
  }
  return AlignedBytes(bytes);
}

}  // namespace lanewise::cuda
