#include "fusion/emit/share_kernels.h"

#include "fusion/emit/build_kernel.h"

namespace lanewise::fusion {
namespace {

using namespace llvm;

// Of one code. Launches with yet other constants share one more kernel.
constexpr std::size_t max_specializations = 4;

// Launches with equal keys share a kernel.
struct Key {
  std::vector<const Function*> code;
  bool aligned = true;
  bool small_buffers = true;
  std::vector<std::optional<std::int64_t>> constants;

  auto operator<=>(const Key&) const = default;
};

Key general_key(const Launch& launch, ArrayRef<protocol::Allocation> allocations) {
  Key key;
  for (const Body& body : launch.bodies) {
    key.code.push_back(body.code);
    for (const Operand& operand : body.operands) {
      for (const protocol::Address& address : make_second_range(operand.value.pointers)) {
        key.aligned &= allocations[address.allocation].alignment % base_alignment == 0;
        key.small_buffers &= isInt<32>(allocations[address.allocation].bytes);
      }
    }
  }
  return key;
}

Key specialized(Key key, const Body& body) {
  for (const Operand& operand : body.operands) {
    if (operand.type->isIntegerTy()) key.constants.push_back(constant_integer(operand.value));
  }
  return key;
}

}  // namespace

void share_kernels(ArrayRef<Launch> launches, ArrayRef<protocol::Allocation> allocations,
                   protocol::FusionPlan& plan) {
  MapVector<Key, std::vector<const Launch*>, std::map<Key, unsigned>> families;
  std::map<Key, std::size_t> specializations;
  for (const Launch& launch : launches) {
    if (launch.bodies.empty()) continue;
    Key key = general_key(launch, allocations);
    if (const Body& body = launch.bodies.front(); body.is_long) {
      Key own = specialized(key, body);
      if (families.contains(own) || specializations[key]++ < max_specializations)
        key = std::move(own);
    }
    families[key].push_back(&launch);
  }

  for (const auto& [key, members] : families) {
    BuiltKernel built = build_kernel(members, {.block = members.front()->bodies.front().block,
                                               .small_buffers = key.small_buffers,
                                               .aligned = key.aligned,
                                               .disjoint = key.code.size() == 1});
    for (const auto [launch, node] : zip(members, built.launches)) {
      node.kernel = plan.kernels.size();
      plan.steps[launch - launches.data()].launch = std::move(node);
    }
    plan.kernels.push_back(std::move(built.kernel));
  }
}

}  // namespace lanewise::fusion
