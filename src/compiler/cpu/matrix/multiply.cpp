// The warp writes both factors to memory as floats. Then, for each k, every sum takes one element
// of each. On the vector engine that is the usual inner loop of a matrix product: a row of b times
// broadcast elements of a.

#include "cpu/matrix/multiply.h"

#include <set>

#include "ir/block_memory.h"
#include "ir/control_edits.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;

// A float is exact for integers too: their products sum to less than 2^24.
Value* widen(IRBuilderBase& builder, Value* value, const Element& element, Type* wide) {
  if (element.is_tf32) {
    Value* bits = builder.CreateBitCast(value, builder.getInt32Ty());
    return builder.CreateBitCast(builder.CreateAnd(bits, 0xffffe000), wide);
  }
  if (element.type->isFloatingPointTy()) return builder.CreateFPExt(value, wide);
  return builder.CreateSIToFP(builder.CreateIntCast(value, builder.getInt32Ty(), element.is_signed),
                              wide);
}

std::size_t rows_touched(const Layout& layout) {
  std::set<unsigned> rows;
  for (const Spot& spot : layout.front()) rows.insert(spot.row);
  return rows.size();
}

Type* working_type(const Element& element) {
  return element.type->isDoubleTy() ? element.type : Type::getFloatTy(element.type->getContext());
}

// Loads element k of the line that each lane's sum needs.
class LineReader {
 public:
  LineReader(IRBuilderBase& builder, const StagedFactor& factor, Type* type, Value* k,
             unsigned Spot::* line)
      : builder_(builder),
        type_(type),
        line_(line),
        by_line_(factor.by_line),
        matrix_(factor.matrix) {
    Value* step = by_line_ ? builder.getInt64(type->getScalarSizeInBits() / 8) : matrix_.row_bytes;
    matrix_.address = builder.CreatePtrAdd(matrix_.address, builder.CreateMul(k, step));
  }

  Value* load(const Pattern& sums) {
    const Pattern pattern = make_pattern([&](unsigned lane) {
      return by_line_ ? Spot{sums[lane].*line_, 0} : Spot{0, sums[lane].*line_};
    });
    Value*& loaded = loaded_[pattern];
    if (!loaded) loaded = load_by_warp(builder_, type_, matrix_, pattern);
    return loaded;
  }

 private:
  IRBuilderBase& builder_;
  Type* type_;
  unsigned Spot::* line_;
  bool by_line_;
  Matrix matrix_;
  std::map<Pattern, Value*> loaded_;
};

// Unrolled, a kernel with many products would take seconds to compile.
void keep_rolled(Instruction& back_edge) {
  LLVMContext& context = back_edge.getContext();
  MDNode* loop = MDNode::getDistinct(
      context, {nullptr, MDNode::get(context, MDString::get(context, "llvm.loop.unroll.disable"))});
  loop->replaceOperandWith(0, loop);
  back_edge.setMetadata(LLVMContext::MD_loop, loop);
}

Value* finish(IRBuilderBase& builder, const MatrixProduct& product, Value* sum, Value* addend) {
  Type* type = product.result.type;
  if (type->isFloatingPointTy()) return builder.CreateFPTrunc(sum, type);
  sum = builder.CreateFPToSI(sum, type);
  if (product.saturates) return builder.CreateBinaryIntrinsic(Intrinsic::sadd_sat, sum, addend);
  return builder.CreateAdd(sum, addend);
}

}  // namespace

bool MatrixProduct::set_shape(StringRef name) {
  const auto read = [&](StringRef letter, unsigned& extent) {
    return name.consume_front(letter) && !name.consumeInteger(10, extent);
  };
  return read("m", m) && read("n", n) && read("k", k) && name.empty();
}

// The sums take half the registers.
Multiplier::Multiplier(unsigned threads, unsigned register_file_bits)
    : warps_(divideCeil(threads, widen::warp_size)),
      sums_at_once_(std::max(1U, register_file_bits / 2 / (32 * widen::warp_size))) {}

StagedFactor Multiplier::stage(IRBuilderBase& builder, bool is_a, const Fragment& factor,
                               function_ref<Value*(unsigned)> element_at, bool lasts) {
  // Elements of a are broadcast, so it can be stored either way round.
  const Layout flipped = transposed(factor.layout);
  const bool by_line = is_a && rows_touched(factor.layout) < rows_touched(flipped);
  const Layout& layout = is_a && !by_line ? flipped : factor.layout;
  Type* type = working_type(factor.element);
  const Spot& last = layout.back().back();
  const unsigned row_bytes = (last.column + 1) * type->getScalarSizeInBits() / 8;
  const unsigned bytes = (last.row + 1) * row_bytes;

  Value* memory = lasts || spare_[bytes].empty()
                      ? ir::allocate_block_memory(*builder.GetInsertBlock()->getModule(),
                                                  warps_ * bytes, "factor")
                      : spare_[bytes].pop_back_val();
  GlobalValue::SanitizerMetadata unchecked;
  unchecked.NoAddress = true;
  cast<GlobalVariable>(getUnderlyingObject(memory))->setSanitizerMetadata(unchecked);
  Value* warp = builder.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_warpid, {});
  const Matrix matrix{
      builder.CreatePtrAdd(memory, builder.CreateMul(warp, builder.getInt32(bytes))),
      builder.getInt64(row_bytes)};
  meet_warp(builder);
  for (auto [index, pattern] : enumerate(layout)) {
    store_by_warp(builder, widen(builder, element_at(index), factor.element, type), matrix,
                  pattern);
  }
  meet_warp(builder);
  return {memory, bytes, matrix, by_line};
}

// Bits differ where only the one of b is set, or only the one of a.
Values Multiplier::count_differences(IRBuilderBase& builder, MatrixProduct product) {
  const auto invert = [&](Fragment& factor) {
    for (Value*& bit : factor.values) bit = builder.CreateNot(bit);
  };
  product.uses_xor = false;
  invert(product.a);
  product.c.values = multiply(builder, product);
  invert(product.a);
  invert(product.b);
  return multiply(builder, product);
}

Values Multiplier::multiply(IRBuilderBase& builder, const MatrixProduct& product,
                            const StagedFactor* a, const StagedFactor* b) {
  if (product.uses_xor) return count_differences(builder, product);
  SmallVector<StagedFactor, 2> own;
  const auto stage_values = [&](bool is_a, const Fragment& factor) {
    return &own.emplace_back(
        stage(builder, is_a, factor, [&](unsigned index) { return factor.values[index]; }));
  };
  if (!a) a = stage_values(true, product.a);
  if (!b) b = stage_values(false, product.b);

  Type* type = working_type(product.result);
  const Fragment& c = product.c;
  Values sums;
  for (Value* addend : ArrayRef(c.values).take_front(c.layout.size())) {
    builder.CreateStore(c.element.type->isIntegerTy() ? ConstantFP::getZero(type)
                                                      : builder.CreateFPExt(addend, type),
                        sums.emplace_back(ir::emit_variable(builder, type)));
  }
  for (std::size_t first = 0; first < sums.size(); first += sums_at_once_) {
    ir::emit_loop(builder, builder.getInt64(0), builder.getInt64(product.k), 1, [&](Value* k) {
      LineReader rows(builder, *a, type, k, &Spot::row);
      LineReader columns(builder, *b, type, k, &Spot::column);
      for (std::size_t i = first; i < std::min(first + sums_at_once_, sums.size()); ++i) {
        Value* left = rows.load(c.layout[i]);
        Value* right = columns.load(c.layout[i]);
        builder.CreateStore(builder.CreateFMA(left, right, builder.CreateLoad(type, sums[i])),
                            sums[i]);
      }
      keep_rolled(*builder.GetInsertBlock()->getTerminator());
    });
  }
  for (auto [sum, addend] : zip(sums, c.values)) {
    sum = finish(builder, product, builder.CreateLoad(type, sum), addend);
  }
  for (const StagedFactor& factor : own) release(factor);
  return sums;
}

}  // namespace lanewise::cpu
