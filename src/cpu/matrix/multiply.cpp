// The warp writes both factors to memory as floats. Then, for each k, every sum takes one element
// of each. On the vector engine that is the usual inner loop of a matrix product: a row of b times
// broadcast elements of a.

#include "cpu/matrix/multiply.h"

#include <set>

#include "lanes/block_memory.h"
#include "lanes/control_edits.h"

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

// A factor in memory. Its lines are the rows of a, or the columns of b.
class StagedFactor {
 public:
  // `layout` has a row for each line.
  StagedFactor(IRBuilderBase& builder, const Fragment& factor, const Layout& layout, Type* type,
               Value* address, bool by_line)
      : builder_(builder), type_(type), by_line_(by_line) {
    const Layout in_memory = by_line ? layout : transposed(layout);
    const unsigned columns = in_memory.back().back().column + 1;
    matrix_ = {address, builder.getInt64(columns * type->getScalarSizeInBits() / 8)};
    for (auto [pattern, value] : zip(in_memory, factor.values)) {
      store_by_warp(builder, widen(builder, value, factor.element, type), matrix_, pattern);
    }
  }

  // Element k of the line that each lane's sum needs.
  Value* load(Value* k, const Pattern& sums, unsigned Spot::* line) {
    const Pattern pattern = make_pattern([&](unsigned lane) {
      return by_line_ ? Spot{sums[lane].*line, 0} : Spot{0, sums[lane].*line};
    });
    Value*& loaded = loaded_[{k, pattern}];
    if (loaded) return loaded;
    Value* start =
        by_line_ ? builder_.CreateGEP(type_, matrix_.address, k)
                 : builder_.CreatePtrAdd(matrix_.address, builder_.CreateMul(k, matrix_.row_bytes));
    return loaded = load_by_warp(builder_, type_, {start, matrix_.row_bytes}, pattern);
  }

 private:
  IRBuilderBase& builder_;
  Type* type_;
  bool by_line_;
  Matrix matrix_{};
  std::map<std::pair<Value*, Pattern>, Value*> loaded_;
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
    : warps_(divideCeil(threads, lanes::warp_size)),
      sums_at_once_(std::max(1U, register_file_bits / 2 / (32 * lanes::warp_size))) {}

Value* Multiplier::staging_memory(IRBuilderBase& builder, unsigned bytes) {
  Value*& memory = staging_[bytes];
  if (!memory) {
    memory = lanes::allocate_block_memory(*builder.GetInsertBlock()->getModule(), warps_ * bytes,
                                          "factors");
  }
  Value* warp = builder.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_warpid, {});
  return builder.CreatePtrAdd(memory, builder.CreateMul(warp, builder.getInt32(bytes)));
}

Values Multiplier::multiply(IRBuilderBase& builder, const MatrixProduct& product) {
  Type* type = product.result.type->isDoubleTy() ? builder.getDoubleTy() : builder.getFloatTy();
  const unsigned line_bytes = product.k * type->getScalarSizeInBits() / 8;
  Value* memory = staging_memory(builder, (product.m + product.n) * line_bytes);
  const Layout& a_layout = product.a.layout;
  meet_warp(builder);
  StagedFactor a(builder, product.a, a_layout, type, memory,
                 rows_touched(a_layout) < rows_touched(transposed(a_layout)));
  StagedFactor b(builder, product.b, transposed(product.b.layout), type,
                 builder.CreatePtrAdd(memory, builder.getInt64(product.m * line_bytes)), false);
  meet_warp(builder);

  const Fragment& c = product.c;
  Values sums;
  for (Value* addend : ArrayRef(c.values).take_front(c.layout.size())) {
    builder.CreateStore(c.element.type->isIntegerTy() ? ConstantFP::getZero(type)
                                                      : builder.CreateFPExt(addend, type),
                        sums.emplace_back(lanes::emit_variable(builder, type)));
  }
  for (std::size_t first = 0; first < sums.size(); first += sums_at_once_) {
    lanes::emit_loop(builder, builder.getInt64(0), builder.getInt64(product.k), 1, [&](Value* k) {
      for (std::size_t i = first; i < std::min(first + sums_at_once_, sums.size()); ++i) {
        Value* left = a.load(k, c.layout[i], &Spot::row);
        Value* right = b.load(k, c.layout[i], &Spot::column);
        builder.CreateStore(builder.CreateFMA(left, right, builder.CreateLoad(type, sums[i])),
                            sums[i]);
      }
      keep_rolled(*builder.GetInsertBlock()->getTerminator());
    });
  }
  for (auto [sum, addend] : zip(sums, c.values)) {
    sum = finish(builder, product, builder.CreateLoad(type, sum), addend);
  }
  return sums;
}

}  // namespace lanewise::cpu
