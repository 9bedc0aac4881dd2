#include "cpu/ptx/lower_inline_ptx.h"

#include <llvm/IR/InlineAsm.h>

#include "cpu/ptx/labels.h"
#include "cpu/ptx/operation.h"
#include "cpu/ptx/resolve_addresses.h"
#include "ir/control_edits.h"
#include "ir/rewrite.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;
using namespace ptx;

// Spells out the constant operands, and leaves the others as "$0" and so on.
std::string expand(StringRef text, const std::map<unsigned, std::int64_t>& constants) {
  std::string result;
  while (!text.empty()) {
    const auto [before, after] = text.split('$');
    result += before;
    text = after;
    if (text.consume_front("$")) {
      result += '$';
    } else if (text.consume_front("{:uid}")) {
      result += '0';  // a branch prefers the labels of its own statement
    } else if (unsigned index = 0; !text.consumeInteger(10, index)) {
      const auto constant = constants.find(index);
      result += constant == constants.end() ? fmt::format("${}", index)
                                            : std::to_string(constant->second);
    }
  }
  return result;
}

bool lower_control(Operation& op) {
  if (op.opcode == "trap" || op.opcode == "brkpt") {
    op.builder.CreateIntrinsic(Intrinsic::trap, {});
  } else if (op.opcode == "exit") {
    call_nvvm(op.builder, "exit");
  } else if (op.opcode == "nanosleep") {  // PTX allows any duration down to none
    op.take_type();
  } else if (op.opcode == "griddepcontrol") {  // a launch never starts before the last has ended
    op.take_required({"launch_dependents", "wait"});
  } else if (op.opcode == "pmevent") {
    op.take("mask");
  } else {
    return false;
  }
  return true;
}

// Lowers the asm statements of one function, in the order of its text.
class AssemblyLowering {
 public:
  AssemblyLowering(LLVMContext& context, const Dim3& block, Multiplier& multiplier)
      : builder_(context), registers_(builder_, block), multiplier_(multiplier) {}

  void lower(CallInst& call) {
    builder_.SetInsertPoint(&call);
    labels_.start_statement();
    const auto& assembly = cast<InlineAsm>(*call.getCalledOperand());
    const std::string text = expand(assembly.getAsmString(), bind_operands(call, assembly));
    const std::vector<Statement> statements = parse(text);
    if (statements.empty() && assembly.getConstraintString().contains("~{memory}")) {
      builder_.CreateFence(AtomicOrdering::SequentiallyConsistent, SyncScope::SingleThread);
    }
    for (const Statement& statement : statements) lower(statement);
    if (!call.use_empty()) call.replaceAllUsesWith(results(call.getType()));
    call.eraseFromParent();
  }

  void finish(Function& function) const { labels_.connect(function); }

 private:
  static ArrayRef<Type*> output_types(Type* const& result) {
    if (result->isVoidTy()) return {};
    return result->isStructTy() ? result->subtypes() : ArrayRef(result);
  }

  IntegerType* bits_of(Type* type) {
    if (!type->isSingleValueType()) throw Unsupported("a struct as an operand of inline PTX");
    return builder_.getIntNTy(builder_.GetInsertBlock()->getDataLayout().getTypeSizeInBits(type));
  }

  // Gives each operand a register, apart from the constants, which it returns.
  std::map<unsigned, std::int64_t> bind_operands(CallInst& call, const InlineAsm& assembly) {
    Type* result = call.getType();
    unsigned index = 0;
    for (Type* output : output_types(result)) {
      registers_.declare_operand(index++, bits_of(output)->getBitWidth());
    }
    std::map<unsigned, std::int64_t> constants;
    const auto constraints = assembly.ParseConstraints();
    if (any_of(constraints, [](const auto& each) { return each.isIndirect; })) {
      throw Unsupported("an operand of inline PTX in memory");
    }
    for (Value* input : call.args()) {
      const std::string& code = constraints[index].Codes.front();
      if (auto* constant = dyn_cast<ConstantInt>(input); constant && (code == "n" || code == "i")) {
        constants[index++] =
            constant->getBitWidth() == 1 ? constant->isOne() : constant->getSExtValue();
        continue;
      }
      // An operand that is also an output has that output's number as its code.
      IntegerType* bits = bits_of(input->getType());
      const bool is_tied = isDigit(code.front());
      if (!is_tied) registers_.declare_operand(index, bits->getBitWidth());
      labels_.operands().inputs.push_back(
          registers_.write("$" + (is_tied ? code : std::to_string(index)),
                           builder_.CreateBitOrPointerCast(input, bits)));
      ++index;
    }
    return constants;
  }

  Value* results(Type* type) {
    Value* all = PoisonValue::get(type);
    for (auto [index, output] : enumerate(output_types(type))) {
      Value* value = registers_.read(fmt::format("${}", index));
      labels_.operands().outputs.push_back(cast<LoadInst>(value));
      value = builder_.CreateBitOrPointerCast(value, output);
      all = type->isStructTy() ? builder_.CreateInsertValue(all, value, index) : value;
    }
    return all;
  }

  // Starts a new block here, and returns the branch that falls into it.
  Instruction* start_block() {
    BasicBlock* before = builder_.GetInsertBlock();
    builder_.SetInsertPoint(&before->splitBasicBlock(builder_.GetInsertPoint())->front());
    return before->getTerminator();
  }

  // Even without a guard it has a way onward, which is the only one that Clang knew of.
  void branch(StringRef label, Value* guard) {
    Instruction* onward = start_block();
    BasicBlock* next = builder_.GetInsertBlock();
    auto* edge = BasicBlock::Create(builder_.getContext(), "", next->getParent(), next);
    IRBuilder<>(edge).CreateUnreachable()->setDebugLoc(builder_.getCurrentDebugLocation());
    ReplaceInstWithInst(onward, BranchInst::Create(edge, next, guard ? guard : builder_.getTrue()));
    labels_.add_branch(label, edge);
  }

  void lower(const Statement& statement) {
    switch (statement.kind) {
      case Statement::Kind::open_scope:
        registers_.open_scope();
        return labels_.open_scope();
      case Statement::Kind::close_scope:
        registers_.close_scope();
        return labels_.close_scope();
      case Statement::Kind::label:
        start_block();
        return labels_.add_label(statement.name, builder_.GetInsertBlock());
      case Statement::Kind::instruction:
        if (statement.name == ".reg") return declare(statement);
        if (statement.name != ".pragma") lower_instruction(statement);
    }
  }

  void declare(const Statement& statement) {
    constexpr std::uint64_t max_registers = 4096;
    const auto type = DataType::named(builder_.getContext(), statement.declared_type);
    for (const Operand& name : statement.operands) {
      if (!type || name.number > max_registers) {
        throw Unsupported(fmt::format("the declaration of '{}' in inline PTX", name.name.str()));
      }
      if (name.number == 0) registers_.declare(name.name, type->bits());
      for (std::uint64_t i = 0; i < name.number; ++i)
        registers_.declare(name.name + Twine(i), type->bits());
    }
  }

  void lower_instruction(const Statement& statement) {
    Operation op(statement, builder_, registers_, multiplier_);
    Value* guard = statement.guard ? op.read(*statement.guard, builder_.getInt1Ty()) : nullptr;
    const auto emit = [&]() -> Value* {
      op.require(lower_move(op) || lower_integer(op) || lower_video(op) || lower_bits(op) ||
                 lower_float(op) || lower_memory(op) || lower_warp(op) || lower_control(op));
      return nullptr;
    };
    if (op.opcode == "bra") {
      op.take("uni");
      branch(op.operand(0).name, guard);
    } else {
      guard ? ir::emit_if(builder_, guard, emit) : emit();
    }
    op.finish();
  }

  IRBuilder<> builder_;
  Registers registers_;
  Multiplier& multiplier_;
  Labels labels_;
};

}  // namespace

void lower_inline_ptx(Module& module, const Dim3& block, Multiplier multiplier) {
  for (Function& function : module) {
    SmallVector<CallInst*> statements;
    bool has_shared_address = false;
    for (Instruction& instruction : instructions(function)) {
      auto* call = dyn_cast<CallInst>(&instruction);
      if (call && call->isInlineAsm()) statements.push_back(call);
      has_shared_address |=
          isa<IntToPtrInst>(instruction) && instruction.getType()->getPointerAddressSpace() != 0;
    }
    AssemblyLowering lowering(module.getContext(), block, multiplier);
    for (CallInst* call : statements) {
      try {
        lowering.lower(*call);
      } catch (const Unsupported& construct) {
        ir::refuse(*call, construct.what());
      }
    }
    lowering.finish(function);
    if (!statements.empty()) ir::promote_variables(function);
    if (!statements.empty() || has_shared_address) resolve_addresses(function);
  }
}

}  // namespace lanewise::cpu
