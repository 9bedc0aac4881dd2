#include "passes/pass_variables.h"

#include "passes/hidden_parameters.h"

namespace lanewise::passes {
namespace {

using namespace llvm;

bool is_shared(const GlobalVariable& global) {
  return global.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED;
}

bool in_constant_memory(const GlobalVariable& global) {
  return global.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_CONST;
}

bool is_program_variable(const GlobalVariable& global) {
  return !global.hasLocalLinkage() && !is_shared(global);
}

bool holds_run_time_address(const Constant& value) {
  if (const auto* global = dyn_cast<GlobalVariable>(&value)) {
    return is_shared(*global) || is_program_variable(*global);
  }
  return any_of(value.operands(),
                [](const Use& part) { return holds_run_time_address(*cast<Constant>(part)); });
}

// The program fills its variables, so their initial values would only keep other globals alive.
void drop_initial_addresses(Module& module) {
  for (GlobalVariable& global : module.globals()) {
    if (!is_program_variable(global) || !global.hasInitializer()) continue;
    if (!global.getInitializer()->needsRelocation()) continue;
    global.setInitializer(Constant::getNullValue(global.getValueType()));
    global.setConstant(false);
    global.setExternallyInitialized(true);
  }
}

void describe(Argument& parameter, const GlobalVariable& global) {
  const DataLayout& layout = global.getDataLayout();
  AttrBuilder attributes(global.getContext());
  attributes.addAttribute(Attribute::NoUndef);
  attributes.addAlignmentAttr(global.getAlign());
  attributes.addDereferenceableAttr(layout.getTypeAllocSize(global.getValueType()));
  if (in_constant_memory(global)) attributes.addAttribute(constant_memory_attribute);
  if (in_constant_memory(global) || global.isConstant()) {
    attributes.addAttribute(Attribute::NoAlias).addAttribute(Attribute::ReadOnly);
  }
  parameter.addAttrs(attributes);
}

}  // namespace

void build_address_tables_locally(Module& module) {
  for (GlobalVariable& global : make_early_inc_range(module.globals())) {
    if (!global.hasLocalLinkage() || !holds_run_time_address(*global.getInitializer())) continue;
    replace_global(global, [&](IRBuilder<>& builder) {
      AllocaInst* table = builder.CreateAlloca(global.getValueType());
      table->setAlignment(std::max(table->getAlign(), global.getAlign().valueOrOne()));
      builder.CreateStore(global.getInitializer(), table);
      return table;
    });
  }
}

void pass_variables(PreparedKernel& prepared, ConstantMemory constant_memory) {
  Module& module = *prepared.module;
  drop_initial_addresses(module);
  build_address_tables_locally(module);

  SmallVector<GlobalVariable*> variables;
  for (GlobalVariable& global : make_early_inc_range(module.globals())) {
    global.removeDeadConstantUsers();
    if (global.use_empty()) {
      global.eraseFromParent();
    } else if (is_program_variable(global) &&
               (constant_memory == ConstantMemory::parameters || !in_constant_memory(global))) {
      variables.push_back(&global);
    }
  }

  const unsigned count = variables.size();
  const SmallVector<llvm::Type*> types(count, PointerType::get(module.getContext(), 0));
  prepared.kernel = &append_parameters(*prepared.kernel, types);
  for (unsigned i = 0; i < count; ++i) {
    prepared.variables.push_back(variables[i]->getName().str());
    describe(*trailing_parameter(*prepared.kernel, count, i), *variables[i]);
    replace_global(*variables[i], [&](IRBuilder<>& builder) {
      return trailing_parameter(*builder.GetInsertBlock()->getParent(), count, i);
    });
  }
}

}  // namespace lanewise::passes
