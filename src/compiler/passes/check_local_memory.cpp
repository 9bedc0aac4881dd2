#include "passes/check_local_memory.h"

#include <llvm/Analysis/StackLifetime.h>

#include "ir/source_line.h"
#include "lanewise/error.h"

namespace lanewise::passes {
namespace {

using namespace llvm;

constexpr std::uint64_t max_local_bytes = 512 << 10;

std::uint64_t size_of(const AllocaInst& local) {
  return local.getAllocationSize(local.getDataLayout()).value_or(TypeSize::getZero());
}

[[noreturn]] void refuse(const AllocaInst& local, std::uint64_t bytes) {
  // A variable has no line of its own.
  const auto use = find_if(local.users(), [](const User* user) {
    return static_cast<bool>(cast<Instruction>(user)->getDebugLoc());
  });
  throw CompileError(
      fmt::format("{}: error: each thread needs {} bytes of local memory; the limit is {} KiB",
                  ir::source_line(use == local.user_end() ? local : *cast<Instruction>(*use)),
                  bytes, max_local_bytes >> 10));
}

void check_function(const Function& function) {
  SmallVector<const AllocaInst*> locals;
  std::uint64_t total = 0;
  for (const Instruction& instruction : function.getEntryBlock()) {
    if (const auto* local = dyn_cast<AllocaInst>(&instruction)) {
      locals.push_back(local);
      total = SaturatingAdd(total, size_of(*local));
    }
  }
  if (total <= max_local_bytes) return;

  // Variables that are never alive together, as those of two inlined calls, may share their place.
  StackLifetime lifetimes(function, locals, StackLifetime::LivenessType::May);
  lifetimes.run();
  for (const Instruction* marker : lifetimes.getMarkers()) {
    const AllocaInst* largest = nullptr;
    std::uint64_t alive = 0;
    for (const AllocaInst* local : locals) {
      if (!lifetimes.isAliveAfter(local, marker)) continue;
      alive = SaturatingAdd(alive, size_of(*local));
      if (!largest || size_of(*local) > size_of(*largest)) largest = local;
    }
    if (largest && alive > max_local_bytes) refuse(*largest, alive);
  }
  if (lifetimes.getMarkers().empty()) refuse(*locals.front(), total);
}

}  // namespace

void check_local_memory(const Module& module) {
  for (const Function& function : module) {
    if (!function.isDeclaration()) check_function(function);
  }
}

}  // namespace lanewise::passes
