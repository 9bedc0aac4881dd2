#include "cpu/check_supported.h"

#include "cpu/build_entry.h"
#include "cpu/lower/lower_cooperation.h"
#include "cpu/lower/lower_system.h"
#include "ir/rewrite.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;

void check_call(const CallInst& call) {
  const Function* callee = call.getCalledFunction();
  if (!callee) ir::refuse(call, "an indirect call");
  if (callee->isTargetIntrinsic() && !is_cooperation(call) && !reads_position(call) &&
      !reads_lane_register(call)) {
    ir::refuse(call, fmt::format("the intrinsic '{}'", callee->getName().str()));
  }
}

}  // namespace

void check_supported(const Module& module) {
  for (const Function& function : module) {
    for (const Instruction& instruction : instructions(function)) {
      if (const auto* call = dyn_cast<CallInst>(&instruction)) check_call(*call);
    }
  }
}

}  // namespace lanewise::cpu
