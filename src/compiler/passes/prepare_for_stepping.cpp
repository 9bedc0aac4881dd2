#include "passes/prepare_for_stepping.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/DebugInfo.h>

#include "ir/control_edits.h"
#include "ir/rewrite.h"
#include "ir/source_line.h"

namespace lanewise::passes {
namespace {

using namespace llvm;
using namespace llvm::Intrinsic;

constexpr StringRef stepped_mark = "lanewise.stepped";
constexpr unsigned producer_operand = 1;

struct BuiltIn {
  const char* name;
  std::array<ID, 3> registers;
};

constexpr BuiltIn built_ins[] = {
    {"threadIdx", {nvvm_read_ptx_sreg_tid_x, nvvm_read_ptx_sreg_tid_y, nvvm_read_ptx_sreg_tid_z}},
    {"blockIdx",
     {nvvm_read_ptx_sreg_ctaid_x, nvvm_read_ptx_sreg_ctaid_y, nvvm_read_ptx_sreg_ctaid_z}},
    {"blockDim", {nvvm_read_ptx_sreg_ntid_x, nvvm_read_ptx_sreg_ntid_y, nvvm_read_ptx_sreg_ntid_z}},
    {"gridDim",
     {nvvm_read_ptx_sreg_nctaid_x, nvvm_read_ptx_sreg_nctaid_y, nvvm_read_ptx_sreg_nctaid_z}}};

SmallSetVector<GlobalVariable*, 8> globals_in(Function& function) {
  SmallSetVector<GlobalVariable*, 8> globals;
  for (Instruction& instruction : instructions(function)) {
    for (Value* operand : instruction.operands()) {
      if (!isa<Constant>(operand) || !operand->getType()->isPointerTy()) continue;
      if (auto* global = dyn_cast<GlobalVariable>(getUnderlyingObject(operand)))
        globals.insert(global);
    }
  }
  return globals;
}

class Locals {
 public:
  explicit Locals(Function& function)
      : function_(function),
        scope_(function.getSubprogram()),
        debug_(*function.getParent(), true, scope_->getUnit()),
        builder_(function.getContext()) {}

  void add() {
    for (Argument& parameter : function_.args()) {
      if (parameter.hasByValAttr()) ir::copy_to_local(parameter);
    }
    const auto globals = globals_in(function_);
    // With no line, all this counts as the prologue, and so comes before a breakpoint's condition.
    builder_.SetInsertPointPastAllocas(&function_);
    builder_.SetCurrentDebugLocation({});
    for (const BuiltIn& built_in : built_ins) add(built_in);
    for (GlobalVariable* global : globals) add(*global);
    for (Instruction& instruction : instructions(function_)) {
      if (isa<AllocaInst>(instruction) && !findDVRDeclares(&instruction).empty())
        keep_in_memory(instruction);
    }
  }

 private:
  // An annotation makes no code, but lets the address escape.
  void keep_in_memory(Instruction& variable) {
    Value* none = Constant::getNullValue(builder_.getPtrTy());
    builder_.CreateIntrinsic(var_annotation, {variable.getType(), none->getType()},
                             {&variable, none, none, builder_.getInt32(0), none});
  }

  void declare(StringRef name, DIType* type, Value* storage, ArrayRef<std::uint64_t> steps = {}) {
    debug_.insertDeclare(
        storage,
        debug_.createAutoVariable(scope_, name, scope_->getFile(), scope_->getLine(), type),
        debug_.createExpression(steps),
        DILocation::get(function_.getContext(), scope_->getLine(), 0, scope_),
        builder_.GetInsertPoint());
  }

  void add(const BuiltIn& built_in) {
    DIType* word = debug_.createBasicType("unsigned int", 32, dwarf::DW_ATE_unsigned);
    Type* type = ArrayType::get(builder_.getInt32Ty(), 3);
    Value* storage = ir::emit_variable(builder_, type);
    SmallVector<Metadata*> fields;
    for (const auto [axis, reader] : enumerate(built_in.registers)) {
      builder_.CreateStore(builder_.CreateIntrinsic(reader, {}),
                           builder_.CreateConstGEP2_32(type, storage, 0, axis));
      fields.push_back(debug_.createMemberType(nullptr, StringRef("xyz").substr(axis, 1), nullptr,
                                               0, 32, 32, 32 * axis, DINode::FlagZero, word));
    }
    declare(built_in.name,
            debug_.createStructType(nullptr, "uint3", nullptr, 0, 96, 32, DINode::FlagZero, nullptr,
                                    debug_.getOrCreateArray(fields)),
            storage);
  }

  void add(GlobalVariable& global) {
    SmallVector<DIGlobalVariableExpression*> descriptions;
    global.getDebugInfo(descriptions);
    const bool is_dynamic =
        global.isDeclaration() && global.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED;
    if (!is_dynamic &&
        (descriptions.empty() || descriptions.front()->getVariable()->getName().empty()))
      return;
    Value* storage = ir::emit_variable(builder_, builder_.getPtrTy());
    builder_.CreateStore(builder_.CreateAddrSpaceCast(&global, builder_.getPtrTy()), storage);
    if (is_dynamic)
      return declare(demangle(global.getName()), debug_.createPointerType(element_of(global), 64),
                     storage);
    const DIGlobalVariable* variable = descriptions.front()->getVariable();
    declare(variable->getName(), variable->getType(), storage, {dwarf::DW_OP_deref});
  }

  // Clang does not describe dynamic shared memory. Null stands for void.
  DIType* element_of(const GlobalVariable& array) {
    const Type* type = array.getValueType();
    if (type->isArrayTy()) type = type->getArrayElementType();
    const unsigned bits = type->getScalarSizeInBits();
    if (type->isIntegerTy())
      return debug_.createBasicType(fmt::format("int{}_t", bits), bits, dwarf::DW_ATE_signed);
    if (!type->isFloatTy() && !type->isDoubleTy()) return nullptr;
    return debug_.createBasicType(type->isFloatTy() ? "float" : "double", bits,
                                  dwarf::DW_ATE_float);
  }

  Function& function_;
  DISubprogram* scope_;
  DIBuilder debug_;
  IRBuilder<> builder_;
};

}  // namespace

bool is_described(const Function& function) {
  const DISubprogram* scope = function.getSubprogram();
  return !function.isDeclaration() && scope && ir::is_users_file(scope->getFilename()) &&
         scope->getUnit()->getEmissionKind() == DICompileUnit::FullDebug;
}

void prepare_for_stepping(Module& module) {
  module.setModuleFlag(Module::Max, stepped_mark, 1);
  for (Function& function : module) {
    if (!is_described(function)) continue;
    Locals(function).add();
    if (function.hasFnAttribute(Attribute::AlwaysInline)) continue;
    function.addFnAttr(Attribute::NoInline);
    function.addFnAttr(stepped_mark);
  }
  for (GlobalVariable& global : module.globals()) global.eraseMetadata(LLVMContext::MD_dbg);
  for (DICompileUnit* unit : module.debug_compile_units()) {
    unit->replaceGlobalVariables(nullptr);
    unit->replaceImportedEntities(nullptr);
    // gdb finds the end of a prologue by the lines only if the name starts so.
    unit->replaceOperandWith(producer_operand,
                             MDString::get(module.getContext(), "clang for Lanewise"));
  }
}

void finish_prologue(Function& function) {
  function.addFnAttr("frame-pointer", "all");
  bool is_in_prologue = false;
  for (Instruction& instruction : reverse(function.getEntryBlock())) {
    is_in_prologue |= ir::intrinsic_of(instruction) == var_annotation;
    if (is_in_prologue) instruction.setDebugLoc({});
  }
}

bool is_stepped(const Module& module) { return module.getModuleFlag(stepped_mark) != nullptr; }
bool is_stepped(const Function& function) { return function.hasFnAttribute(stepped_mark); }

}  // namespace lanewise::passes
