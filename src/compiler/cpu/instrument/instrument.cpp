#include "cpu/instrument/instrument.h"

#include "cpu/instrument/find_steering.h"
#include "cpu/instrument/watch_accesses.h"
#include "cpu/instrument/watch_cooperation.h"
#include "cpu/instrument/watch_loops.h"
#include "cpu/instrument/watch_unset.h"
#include "passes/hidden_parameters.h"

namespace lanewise::cpu {

namespace {

using namespace llvm;

// So that only an offset, and never the place that a variable happens to get, is misaligned.
void align_variables(Module& module) {
  constexpr Align widest = Align::Constant<16>();
  for (GlobalVariable& global : module.globals()) {
    global.setAlignment(std::max(global.getAlign().valueOrOne(), widest));
  }
  for (Function& function : module) {
    for (Instruction& instruction : instructions(function)) {
      auto* local = dyn_cast<AllocaInst>(&instruction);
      if (local) local->setAlignment(std::max(local->getAlign(), widest));
    }
  }
}

}  // namespace

void instrument_early(Module& module, Tables& tables) {
  for (Function& function : module) {
    if (function.isDeclaration()) continue;
    EliminateUnreachableBlocks(function);
    watch_unset(function, tables);
  }
}

protocol::CheckTables instrument(Function& kernel, const protocol::VariableParameters& variables,
                                 ArrayRef<PackedParameter> parameters, Tables& tables) {
  Module& module = *kernel.getParent();
  align_variables(module);
  for (const auto [index, symbol] : enumerate(variables)) {
    tables.add_variable(*passes::trailing_parameter(kernel, variables.size(), index), symbol);
  }
  const bool volatile_signals = signals_through_memory(module);
  for (Function& function : module) {
    if (function.isDeclaration()) continue;
    EliminateUnreachableBlocks(function);
    watch_loops(function, tables);
    watch_cooperation(function, tables);
    const Redirections accesses = watch_accesses(function, tables, volatile_signals);
    if (&function == &kernel) find_steering(kernel, parameters, accesses, tables.contents());
    for (const auto [address, report] : accesses) {
      address->set(IRBuilder<>(report->getNextNode())
                       .CreateAddrSpaceCast(report, address->get()->getType()));
    }
    // The checker reads the memory too, and the kernel may break what these promise.
    function.removeFnAttr(Attribute::Memory);
    for (llvm::Argument& parameter : function.args()) parameter.removeAttr(Attribute::NoAlias);
  }
  return tables.take();
}

}  // namespace lanewise::cpu
