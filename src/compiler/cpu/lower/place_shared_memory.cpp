#include "cpu/lower/place_shared_memory.h"

#include "passes/hidden_parameters.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;

constexpr Align cache_line = Align::Constant<64>();

bool is_shared(const GlobalVariable& global) {
  return global.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED;
}

// Reserves room for a variable at `end`, and returns its offset.
std::uint64_t reserve(const GlobalVariable& global, Align least_alignment, std::uint64_t& end) {
  const std::uint64_t offset =
      alignTo(end, std::max(least_alignment, global.getAlign().valueOrOne()));
  end = offset + global.getDataLayout().getTypeAllocSize(global.getValueType());
  return offset;
}

void move_to_scratch(GlobalVariable& global, std::uint64_t offset) {
  passes::replace_global(global, [offset](IRBuilder<>& builder) {
    Value* scratch = passes::trailing_parameter(*builder.GetInsertBlock()->getParent(), 1, 0);
    return builder.CreatePtrAdd(scratch, builder.getInt64(offset));
  });
}

}  // namespace

SharedMemory place_shared_memory(Function& kernel) {
  Module& module = *kernel.getParent();
  Function& placed = passes::append_parameters(kernel, PointerType::get(module.getContext(), 0));
  std::uint64_t end = 0;
  SmallVector<GlobalVariable*> dynamic;
  Align dynamic_alignment = cache_line;
  for (GlobalVariable& global : make_early_inc_range(module.globals())) {
    if (!is_shared(global)) continue;
    if (global.isDeclaration()) {
      dynamic.push_back(&global);
      dynamic_alignment = std::max(dynamic_alignment, global.getAlign().valueOrOne());
    } else {
      move_to_scratch(global, reserve(global, cache_line, end));
    }
  }
  end = alignTo(end, dynamic_alignment);
  for (GlobalVariable* global : dynamic) move_to_scratch(*global, end);
  return {&placed, end};
}

}  // namespace lanewise::cpu
