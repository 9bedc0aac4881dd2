#include "passes/async_copies.h"

#include "passes/keep_bad_accesses.h"

namespace lanewise::passes {
namespace {

using namespace llvm;

constexpr StringRef write_mark = "lanewise.asynchronous";
constexpr StringRef wait_mark = "lanewise.groups_left";

}  // namespace

void mark_as_asynchronous(Instruction* write) {
  if (is_checked(*write->getModule()))
    write->setMetadata(write_mark, MDNode::get(write->getContext(), {}));
}

void mark_group_copies(Module& module) {
  for (Function& function : module) {
    if (!function.getName().contains("cooperative_groups7details16copy_units_async")) continue;
    for (Instruction& write :
         make_filter_range(instructions(function), IsaPred<StoreInst, MemIntrinsic>))
      mark_as_asynchronous(&write);
  }
}

bool is_asynchronous(const Instruction& write) { return write.hasMetadata(write_mark); }

void mark_wait_for_copies(IRBuilderBase& builder, std::uint32_t groups_left) {
  if (!is_checked(*builder.GetInsertBlock()->getModule())) return;
  builder.CreateIntrinsic(Intrinsic::sideeffect, {})
      ->setMetadata(wait_mark, MDNode::get(builder.getContext(),
                                           ConstantAsMetadata::get(builder.getInt32(groups_left))));
}

std::optional<std::uint32_t> wait_for_copies(const Instruction& instruction) {
  const MDNode* mark = instruction.getMetadata(wait_mark);
  if (!mark) return std::nullopt;
  return mdconst::extract<ConstantInt>(mark->getOperand(0))->getZExtValue();
}

}  // namespace lanewise::passes
