#include "passes/keep_bad_accesses.h"

namespace lanewise::passes {
namespace {

using namespace llvm;

constexpr StringRef checked_flag = "lanewise.checked";

void keep_if_bad(Use& address, std::uint64_t bytes, MaybeAlign alignment) {
  auto& access = *cast<Instruction>(address.getUser());
  const DataLayout& layout = access.getDataLayout();
  APInt offset(layout.getIndexTypeSizeInBits(address->getType()), 0);
  auto* local = dyn_cast<AllocaInst>(
      address->stripAndAccumulateConstantOffsets(layout, offset, /*AllowNonInbounds=*/true));
  const auto size = local ? local->getAllocationSize(layout) : std::nullopt;
  if (!size) return;
  if (bytes <= *size && offset.ule(*size - bytes) &&
      isAligned(alignment.valueOrOne(), offset.getZExtValue())) {
    return;
  }
  auto* copy = cast<AllocaInst>(local->clone());
  copy->setAlignment(std::max(local->getAlign(), alignment.valueOrOne()));
  copy->insertAfter(local);
  IRBuilder<> builder(&access);
  Value* hidden_offset = builder.CreateFreeze(builder.getInt(offset));
  address =
      builder.CreateAddrSpaceCast(builder.CreatePtrAdd(copy, hidden_offset), address->getType());
}

void keep_if_bad(Instruction& instruction) {
  if (isa<LoadInst, StoreInst>(instruction)) {
    keep_if_bad(instruction.getOperandUse(isa<StoreInst>(instruction) ? 1 : 0),
                instruction.getDataLayout().getTypeStoreSize(getLoadStoreType(&instruction)),
                getLoadStoreAlignment(&instruction));
  }
  auto* call = dyn_cast<MemIntrinsic>(&instruction);
  const auto bytes = call ? call->getLengthInBytes() : std::nullopt;
  if (!bytes || bytes->isZero()) return;
  keep_if_bad(call->getRawDestUse(), bytes->getZExtValue(), call->getDestAlign());
  if (auto* copy = dyn_cast<MemTransferInst>(call)) {
    keep_if_bad(copy->getRawSourceUse(), bytes->getZExtValue(), copy->getSourceAlign());
  }
}

}  // namespace

void set_checked(Module& module, bool is_checked) {
  module.setModuleFlag(Module::Max, checked_flag, is_checked);
}

bool is_checked(const Module& module) {
  const auto* flag = mdconst::extract_or_null<ConstantInt>(module.getModuleFlag(checked_flag));
  return flag && flag->isOne();
}

PreservedAnalyses KeepBadAccesses::run(Module& module, ModuleAnalysisManager&) {
  if (!is_checked(module)) return PreservedAnalyses::all();
  for (Function& function : module) {
    for (Instruction& instruction : instructions(function)) keep_if_bad(instruction);
  }
  return PreservedAnalyses::none();
}

}  // namespace lanewise::passes
