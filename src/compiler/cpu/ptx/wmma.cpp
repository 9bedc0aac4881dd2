// The wmma instructions become the intrinsics that mma.h calls, so the two may share fragments.

#include "cpu/ptx/operation.h"

namespace lanewise::cpu::ptx {
namespace {

using namespace llvm;

StringRef take_element(Operation& op) {
  return op.take_required(
      {"f16", "bf16", "tf32", "f32", "f64", "s32", "s8", "u8", "s4", "u4", "b1"});
}

// There is an intrinsic for each form that PTX has.
Function& declare(Operation& op, const Twine& form) {
  const std::string name = ("llvm.nvvm.wmma." + form).str();
  const Intrinsic::ID id = Intrinsic::lookupIntrinsicID(name);
  op.require(id != Intrinsic::not_intrinsic && Intrinsic::getBaseName(id) == name);
  SmallVector<Type*, 1> overloads;
  if (Intrinsic::isOverloaded(id)) overloads.push_back(op.builder.getPtrTy());
  return *Intrinsic::getOrInsertDeclaration(op.builder.GetInsertBlock()->getModule(), id,
                                            overloads);
}

void append_fragment(Operation& op, unsigned index, const Function& callee, Values& arguments) {
  for (const Operand& part : op.parts(index)) {
    op.require(arguments.size() < callee.arg_size());
    Type* type = callee.getArg(arguments.size())->getType();
    arguments.push_back(op.read(part, type));
  }
}

// Any result goes to the first operand.
void call(Operation& op, Function& callee, const Values& arguments) {
  op.require(arguments.size() == callee.arg_size());
  CallInst* result = op.builder.CreateCall(&callee, arguments);
  // LLVM does not know that a whole warp must run it.
  result->setConvergent();
  result->addFnAttr(Attribute::WillReturn);
  Type* type = result->getType();
  if (type->isVoidTy()) return;
  op.require(op.parts(0).size() == (type->isStructTy() ? type->getStructNumElements() : 1));
  for (auto [index, part] : enumerate(op.parts(0))) {
    op.write(part, type->isStructTy() ? op.builder.CreateExtractValue(result, index) : result);
  }
}

void lower_access(Operation& op, StringRef kind, StringRef shape, const MatrixProduct& extents) {
  const bool loads = kind == "load";
  const StringRef matrix = op.take_required({"a", "b", "c", "d"});
  const StringRef layout = op.take_required({"row", "col"});
  const StringRef element = take_element(op);
  Function& callee =
      declare(op, shape + "." + kind + "." + matrix + "." + layout + ".stride." + element);
  op.take("global");
  Values arguments{read_address(op, loads ? 1 : 0, take_shared_space(op))};
  if (!loads) append_fragment(op, 1, callee, arguments);
  const unsigned rows = matrix == "b" ? extents.k : extents.m;
  const unsigned columns = matrix == "a" ? extents.k : extents.n;
  arguments.push_back(op.has_operand(2) ? op.word(2)
                                        : op.builder.getInt32(layout == "row" ? columns : rows));
  call(op, callee, arguments);
}

// A product of halves names the types of d and c. Any other has those of a and b between them.
std::string take_product_types(Operation& op) {
  const StringRef result = take_element(op);
  const StringRef second = take_element(op);
  if (second == "f16" || second == "f32") return (result + "." + second).str();
  op.require(take_element(op) == second && take_element(op) == result);
  op.require(result == (second == "f64" ? "f64" : second.contains('f') ? "f32" : "s32"));
  if (second == "f64") op.take("rn");
  return second.str() + (result == "s32" && op.take("satfinite") ? ".satfinite" : "");
}

void lower_product(Operation& op, StringRef shape) {
  std::string form = shape.str() + ".mma.";
  if (op.take("popc")) form += op.take_required({"xor", "and"}).str() + ".popc.";
  for (int factor = 0; factor < 2; ++factor) form += op.take_required({"row", "col"}).str() + ".";
  Function& callee = declare(op, form + take_product_types(op));
  Values arguments;
  for (const unsigned index : {1, 2, 3}) append_fragment(op, index, callee, arguments);
  call(op, callee, arguments);
}

}  // namespace

void lower_wmma_instruction(Operation& op) {
  op.take("aligned");
  const StringRef kind = op.take_required({"load", "store", "mma"});
  MatrixProduct extents{};
  const StringRef shape = op.take_if([&](StringRef name) { return extents.set_shape(name); });
  kind == "mma" ? lower_product(op, shape) : lower_access(op, kind, shape, extents);
}

}  // namespace lanewise::cpu::ptx
