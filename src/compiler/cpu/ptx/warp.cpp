// Barriers, and what the lanes of a warp do together.

#include "cpu/ptx/operation.h"

namespace lanewise::cpu::ptx {
namespace {

using namespace llvm;

// To "d" or "d|p".
void write_pair(Operation& op, Value* pair) {
  op.require(op.parts(0).size() <= 2);
  for (auto [index, destination] : enumerate(op.parts(0))) {
    op.write(destination, op.builder.CreateExtractValue(pair, index));
  }
}

void lower_shuffle(Operation& op) {
  op.require(op.take("b32"));
  const StringRef mode = op.take_required({"up", "down", "bfly", "idx"});
  write_pair(op, call_nvvm(op.builder, "shfl.sync." + mode + ".i32p",
                           {op.word(4), op.word(1), op.word(2), op.word(3)}));
}

void lower_vote(Operation& op) {
  op.take_type();
  const StringRef mode = op.take_required({"all", "any", "uni", "ballot"});
  op.set_result(call_nvvm(op.builder, "vote." + mode + ".sync", {op.word(2), op.predicate(1)}));
}

void lower_match(Operation& op) {
  const bool is_long = op.take_required({"b32", "b64"}) == "b64";
  const std::array operands{op.word(2), op.read(1, op.builder.getIntNTy(is_long ? 64 : 32))};
  const std::string type = is_long ? "i64" : "i32";
  if (op.take_required({"any", "all"}) == "any") {
    return op.set_result(call_nvvm(op.builder, "match.any.sync." + type, operands));
  }
  write_pair(op, call_nvvm(op.builder, "match.all.sync." + type + "p", operands));
}

void lower_reduction(Operation& op) {
  const StringRef name = op.take_required({"add", "min", "max", "and", "or", "xor"});
  const bool is_unsigned =
      op.take_required({"u32", "s32", "b32"}) == "u32" && name.starts_with("m");
  op.set_result(call_nvvm(op.builder, Twine("redux.sync.") + (is_unsigned ? "u" : "") + name,
                          {op.word(1), op.word(2)}));
}

// The lowest lane of the mask is chosen.
void lower_election(Operation& op) {
  IRBuilderBase& builder = op.builder;
  op.require(op.parts(0).size() == 2);
  Value* members = call_nvvm(builder, "vote.ballot.sync", {op.word(1), builder.getTrue()});
  Value* leader = builder.CreateBinaryIntrinsic(Intrinsic::cttz, members, builder.getFalse());
  op.write(op.parts(0)[0], leader);
  op.write(op.parts(0)[1], builder.CreateICmpEQ(leader, op.registers.read("%laneid")));
}

void lower_barrier(Operation& op) {
  IRBuilderBase& builder = op.builder;
  if (op.take("warp")) {
    op.require(op.take("sync"));
    return void(call_nvvm(builder, "bar.warp.sync", op.word(0)));
  }
  op.take("cta");
  op.take("aligned");
  std::string name = op.take_required({"sync", "arrive", "red"}).str();
  const unsigned first = name == "red" ? 1 : 0;
  const bool has_count = name == "arrive" || op.has_operand(2 * first + 1);
  SmallVector<Value*> operands{op.word(first)};
  if (has_count) operands.push_back(op.word(first + 1));
  if (name == "red") {
    op.take_type();
    name += "." + op.take_required({"popc", "and", "or"}).str();
    operands.push_back(op.predicate(operands.size() + 1));
  }
  Value* result = call_nvvm(
      builder, "barrier.cta." + name + (has_count ? ".aligned.count" : ".aligned.all"), operands);
  if (first == 1) op.set_result(result);
}

Element take_element(Operation& op) {
  std::optional<Element> element;
  op.take_if([&](StringRef name) {
    element = Element::named(op.builder.getContext(), name);
    return element.has_value();
  });
  op.require(element.has_value());
  return *element;
}

Fragment read_fragment(Operation& op, unsigned index, const Element& element, Layout layout) {
  Type* whole = element.bits() >= 32 ? element.type : op.builder.getInt32Ty();
  Values values = unpack(
      op.builder,
      map_to_vector(op.parts(index), [&](const Operand& part) { return op.read(part, whole); }),
      element);
  op.require(values.size() == layout.size());
  return {element, std::move(layout), std::move(values)};
}

// The layouts are those of "Warp Level Matrix Multiply-Accumulate Instructions" in the PTX ISA.
void lower_product(Operation& op) {
  MatrixProduct product{};
  op.require(product.set_shape(
      op.take_one_of({"m8n8k4", "m8n8k16", "m8n8k32", "m8n8k128", "m16n8k4", "m16n8k8", "m16n8k16",
                      "m16n8k32", "m16n8k64", "m16n8k128", "m16n8k256"})));
  op.require(op.take("aligned") && op.take("row") && op.take("col"));
  op.take("rn");
  product.saturates = op.take("satfinite");
  product.result = take_element(op);
  const Element a = take_element(op);
  const Element b = take_element(op);
  const Element c = take_element(op);
  if (a.bits() == 1) {
    op.require(op.take("popc"));
    product.uses_xor = op.take_required({"xor", "and"}) == "xor";
  }
  const auto kind = [](const Element& element) {
    return std::pair(element.type->isIntegerTy(), element.type->isDoubleTy());
  };
  op.require(product.k % (4 * a.per_register()) == 0 && a.type == b.type &&
             all_equal({kind(a), kind(c), kind(product.result)}) &&
             (!c.type->isIntegerTy() || (c.bits() == 32 && product.result.bits() == 32)));
  product.a = read_fragment(op, 1, a, striped_layout(product.m, product.k, a.per_register()));
  product.b =
      read_fragment(op, 2, b, transposed(striped_layout(product.n, product.k, b.per_register())));
  product.c = read_fragment(op, 3, c, striped_layout(product.m, product.n, 2));
  const Values result =
      pack(op.builder, op.multiplier.multiply(op.builder, product), product.result);
  op.require(result.size() == op.parts(0).size());
  for (auto [destination, value] : zip(op.parts(0), result)) op.write(destination, value);
}

// ldmatrix and stmatrix: each register is an 8x8 matrix, and eight lanes give its rows' addresses.
void lower_matrix_access(Operation& op) {
  IRBuilderBase& builder = op.builder;
  const bool loads = op.opcode == "ldmatrix";
  const ArrayRef<Operand> matrices = op.parts(loads ? 0 : 1);
  op.require(op.take("aligned") && op.take("m8n8") && op.take("b16") && matrices.size() <= 4 &&
             op.take("x" + std::to_string(matrices.size())));
  const bool transposes = op.take("trans");
  const Element unit{builder.getIntNTy(transposes ? 16 : 32)};
  const Layout layout = transposes ? transposed(striped_layout(8, 8, 2)) : striped_layout(8, 4, 1);
  const Matrix rows{read_address(op, loads ? 1 : 0, take_shared_space(op)), builder.getInt64(0)};
  meet_warp(builder);
  for (auto [index, matrix] : enumerate(matrices)) {
    Values values = loads ? Values() : unpack(builder, op.read(matrix, builder.getInt32Ty()), unit);
    for (auto [element, spots] : enumerate(layout)) {
      Pattern pattern = spots;
      for (Spot& spot : pattern)
        spot = {.column = spot.column, .owner = unsigned(8 * index) + spot.row};
      if (loads) {
        values.push_back(load_by_warp(builder, unit.type, rows, pattern));
      } else {
        store_by_warp(builder, values[element], rows, pattern);
      }
    }
    if (loads) op.write(matrix, pack(builder, values, unit).front());
  }
  meet_warp(builder, loads);
}

// Four lanes hold a row of an 8x8 matrix, with two elements each.
void lower_transposition(Operation& op) {
  IRBuilderBase& builder = op.builder;
  op.require(op.take("aligned") && op.take("m8n8") && op.take("trans") && op.take("b16"));
  Value* lane = op.registers.read("%laneid");
  // The source has this lane's elements in rows 2 * (lane % 4) and the next, at column lane / 4.
  Value* first_owner = builder.CreateOr(builder.CreateShl(builder.CreateAnd(lane, 3), 3),
                                        builder.CreateLShr(lane, 3));
  Value* shift = builder.CreateShl(builder.CreateAnd(lane, 4), 2);
  Value* result = builder.getInt32(0);
  for (const unsigned half : {0, 1}) {
    Value* pair = call_nvvm(builder, "shfl.sync.idx.i32",
                            {builder.getInt32(~0U), op.word(1),
                             builder.CreateOr(first_owner, 4 * half), builder.getInt32(31)});
    Value* element = builder.CreateAnd(builder.CreateLShr(pair, shift), 0xffff);
    result = builder.CreateOr(builder.CreateShl(element, 16 * half), result);
  }
  op.set_result(result);
}

}  // namespace

bool lower_warp(Operation& op) {
  if (op.opcode == "bar" || op.opcode == "barrier") {
    lower_barrier(op);
  } else if (op.opcode == "activemask") {
    op.take_type();
    op.set_result(call_nvvm(op.builder, "activemask"));
  } else {
    const auto lower = StringSwitch<void (*)(Operation&)>(op.opcode)
                           .Case("shfl", lower_shuffle)
                           .Case("vote", lower_vote)
                           .Case("match", lower_match)
                           .Case("redux", lower_reduction)
                           .Case("elect", lower_election)
                           .Case("mma", lower_product)
                           .Case("wmma", lower_wmma_instruction)
                           .Case("movmatrix", lower_transposition)
                           .Case("ldmatrix", lower_matrix_access)
                           .Case("stmatrix", lower_matrix_access)
                           .Default(nullptr);
    if (!lower || !op.take("sync")) return false;
    lower(op);
  }
  return true;
}

}  // namespace lanewise::cpu::ptx
