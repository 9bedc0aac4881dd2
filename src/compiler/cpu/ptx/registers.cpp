#include "cpu/ptx/registers.h"

#include "ir/control_edits.h"

namespace lanewise::cpu::ptx {

using namespace llvm;

void Registers::close_scope() {
  if (scopes_.size() == 1) throw Unsupported("inline PTX with an unmatched '}'");
  scopes_.pop_back();
}

// It starts as zero, so that both engines agree on a register that is read before it is written.
AllocaInst* Registers::create(unsigned bits) {
  AllocaInst* variable = ir::emit_variable(builder_, builder_.getIntNTy(bits));
  IRBuilder<>(variable->getNextNode()).CreateStore(builder_.getIntN(bits, 0), variable);
  return variable;
}

void Registers::declare(const Twine& name, unsigned bits) {
  scopes_.back()[name.str()] = create(bits);
}

void Registers::declare_operand(unsigned index, unsigned bits) {
  scopes_.front()[fmt::format("${}", index)] = create(bits);
}

AllocaInst* Registers::find(StringRef name) {
  for (const auto& scope : reverse(scopes_)) {
    if (AllocaInst* variable = scope.lookup(name)) return variable;
  }
  return name == carry ? scopes_.front()[name] = create(1) : nullptr;
}

Value* Registers::read(StringRef name) {
  if (AllocaInst* variable = find(name)) {
    return builder_.CreateLoad(variable->getAllocatedType(), variable);
  }
  if (Value* special = read_special(name)) return special;
  throw Unsupported(fmt::format("the register '{}' in inline PTX", name.str()));
}

StoreInst* Registers::write(StringRef name, Value* value, bool is_signed) {
  if (name == "_") return nullptr;
  AllocaInst* variable = find(name);
  if (!variable) throw Unsupported(fmt::format("writing to '{}' in inline PTX", name.str()));
  return builder_.CreateStore(
      builder_.CreateIntCast(value, variable->getAllocatedType(), is_signed), variable);
}

// The CPU counts as one multiprocessor.
Value* Registers::read_special(StringRef name) {
  if (name == "WARP_SZ") return builder_.getInt32(32);
  if (!name.consume_front("%")) return nullptr;
  if (name == "smid") return builder_.getInt32(0);
  if (name == "nsmid") return builder_.getInt32(1);
  if (name == "nwarpid") return builder_.getInt32(64);
  const auto read = [&](const Twine& which) {
    return call_nvvm(builder_, "read.ptx.sreg." + which);
  };
  if (name == "globaltimer_lo") return read("globaltimer");
  if (name == "globaltimer_hi") return builder_.CreateLShr(read("globaltimer"), 32);
  if (name == "clock_hi") return builder_.CreateLShr(read("clock64"), 32);
  if (is_contained({"laneid", "warpid", "clock", "clock64", "globaltimer", "dynamic_smem_size"},
                   name))
    return read(name);
  if (name.consume_front("lanemask_")) {
    return is_contained({"eq", "le", "lt", "ge", "gt"}, name) ? read("lanemask." + name) : nullptr;
  }
  const auto [vector, axis] = name.split('.');
  if (!is_contained({"x", "y", "z"}, axis)) return nullptr;
  const std::int64_t extent = axis == "x" ? block_.x : axis == "y" ? block_.y : block_.z;
  if (vector == "ntid") return builder_.getInt32(extent);
  if (vector == "tid" && extent == 1) return builder_.getInt32(0);
  return is_contained({"tid", "ctaid", "nctaid"}, vector) ? read(name) : nullptr;
}

Value* call_nvvm(IRBuilderBase& builder, const Twine& name, ArrayRef<Value*> arguments) {
  return builder.CreateIntrinsic(Intrinsic::lookupIntrinsicID(("llvm.nvvm." + name).str()),
                                 arguments);
}

}  // namespace lanewise::cpu::ptx
