#include "cpu/vectorize/emit/wide_masks.h"

#include <llvm/Analysis/VectorUtils.h>

namespace lanewise::cpu {

using namespace llvm;
using namespace PatternMatch;

namespace {

bool is_mask(const Value* value) {
  return value->getType()->isVectorTy() && value->getType()->isIntOrIntVectorTy(1);
}

// Whether the instruction makes a mask from other masks.
bool combines_masks(const Instruction& instruction) {
  return is_mask(&instruction) &&
         (instruction.isBitwiseLogicOp() ||
          isa<PHINode, SelectInst, FreezeInst, ShuffleVectorInst, InsertElementInst>(instruction));
}

class MaskWidener {
 public:
  MaskWidener(Function& function, unsigned register_bits)
      : builder_(function.getContext()), register_bits_(register_bits) {
    for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&function)) {
      append_range(order_, make_pointer_range(*block));
    }
    int doubles_lead = 0;
    for (Instruction* instruction : order_) {
      if (!isa<FCmpInst>(instruction) || !is_mask(instruction)) continue;
      doubles_lead += instruction->getOperand(0)->getType()->getScalarSizeInBits() == 64 ? 1 : -1;
    }
    lane_bits_ = doubles_lead > 0 ? 64 : 32;
  }

  void run() {
    for (Instruction* instruction : order_) {
      if (combines_masks(*instruction)) wide_[instruction] = combine(*instruction);
    }
    for (Instruction* instruction : order_) rewrite_test(*instruction);
    for (Instruction* instruction : order_) collect_bits(*instruction);
    for (Instruction* instruction : order_) {
      if (auto* phi = dyn_cast<PHINode>(instruction); phi && is_mask(phi)) {
        for (auto [value, block] : zip(phi->incoming_values(), phi->blocks())) {
          cast<PHINode>(wide_[phi])->addIncoming(wide(value), block);
        }
      } else if (!combines_masks(*instruction) && !isa<PHINode>(instruction)) {
        narrow_operands(*instruction);
      }
    }
  }

 private:
  Type* wide_type(const Value* mask) const {
    return mask->getType()->getWithNewBitWidth(lane_bits_);
  }

  Value* wide(Value* mask) {
    if (Value* known = wide_.lookup(mask)) return known;
    IRBuilderBase::InsertPointGuard guard(builder_);
    if (auto* instruction = dyn_cast<Instruction>(mask)) {
      builder_.SetInsertPoint(*instruction->getInsertionPointAfterDef());
    }
    Value* result = builder_.CreateSExt(mask, wide_type(mask));
    if (!isa<Constant>(result)) {
      // The fence emits no code, but keeps instruction selection from narrowing the mask again.
      Type* floats = result->getType()->getWithNewType(lane_bits_ == 64 ? builder_.getDoubleTy()
                                                                        : builder_.getFloatTy());
      result = builder_.CreateArithmeticFence(builder_.CreateBitCast(result, floats), floats);
      result = builder_.CreateBitCast(result, wide_type(mask));
    }
    return wide_[mask] = result;
  }

  Value* combine(Instruction& instruction) {
    builder_.SetInsertPoint(&instruction);
    if (isa<PHINode>(instruction))
      return builder_.CreatePHI(wide_type(&instruction), instruction.getNumOperands());
    auto operand = [&](unsigned index) { return wide(instruction.getOperand(index)); };
    if (isa<FreezeInst>(instruction)) return builder_.CreateFreeze(operand(0));
    if (auto* shuffle = dyn_cast<ShuffleVectorInst>(&instruction))
      return builder_.CreateShuffleVector(operand(0), operand(1), shuffle->getShuffleMask());
    if (isa<InsertElementInst>(instruction)) {
      Value* lane = builder_.CreateSExt(instruction.getOperand(1), builder_.getIntNTy(lane_bits_));
      return builder_.CreateInsertElement(operand(0), lane, instruction.getOperand(2));
    }
    if (!isa<SelectInst>(instruction)) {
      return builder_.CreateBinOp(Instruction::BinaryOps(instruction.getOpcode()), operand(0),
                                  operand(1));
    }
    if (!is_mask(instruction.getOperand(0)))
      return builder_.CreateSelect(instruction.getOperand(0), operand(1), operand(2));
    if (match(&instruction, m_LogicalAnd()))
      return builder_.CreateAnd(operand(0), builder_.CreateFreeze(operand(1)));
    if (match(&instruction, m_LogicalOr()))
      return builder_.CreateOr(operand(0), builder_.CreateFreeze(operand(2)));
    return builder_.CreateSelect(builder_.CreateIsNeg(operand(0)), operand(1), operand(2));
  }

  // Tests for "no lane" or "every lane" by folding the registers into one first.
  void rewrite_test(Instruction& test) {
    Value* mask = nullptr;
    CmpPredicate predicate;
    const APInt* bits = nullptr;
    if (!match(&test, m_ICmp(predicate, m_BitCast(m_Value(mask)), m_APInt(bits))) ||
        !is_mask(mask) || test.getType()->isVectorTy() || !ICmpInst::isEquality(predicate) ||
        !(bits->isZero() || bits->isAllOnes()) || !isPowerOf2_32(bits->getBitWidth())) {
      return;
    }
    Value* folded = wide(mask);
    builder_.SetInsertPoint(&test);
    unsigned lanes = bits->getBitWidth();
    while (lanes * lane_bits_ > register_bits_) {
      lanes /= 2;
      Value* low = builder_.CreateShuffleVector(folded, createSequentialMask(0, lanes, 0));
      Value* high = builder_.CreateShuffleVector(folded, createSequentialMask(lanes, lanes, 0));
      folded = bits->isZero() ? builder_.CreateOr(low, high) : builder_.CreateAnd(low, high);
    }
    test.setOperand(
        0, builder_.CreateBitCast(builder_.CreateIsNeg(folded), builder_.getIntNTy(lanes)));
    test.setOperand(1, builder_.getInt(bits->trunc(lanes)));
  }

  // Takes the bits from one register at a time, where LLVM would pack the registers into bytes.
  void collect_bits(Instruction& cast) {
    if (!isa<BitCastInst>(cast) || !is_mask(cast.getOperand(0)) || !cast.getType()->isIntegerTy())
      return;
    const unsigned lanes = cast.getType()->getIntegerBitWidth();
    const unsigned step = register_bits_ / lane_bits_;
    if (lanes <= step || lanes % step != 0 || !wide_.contains(cast.getOperand(0))) return;
    Value* mask = wide(cast.getOperand(0));
    builder_.SetInsertPoint(&cast);
    Value* bits = Constant::getNullValue(cast.getType());
    for (unsigned first = 0; first < lanes; first += step) {
      Value* part = builder_.CreateShuffleVector(mask, createSequentialMask(first, step, 0));
      part = builder_.CreateBitCast(builder_.CreateIsNeg(part), builder_.getIntNTy(step));
      bits = builder_.CreateOr(builder_.CreateShl(builder_.CreateZExt(part, cast.getType()), first),
                               bits);
    }
    cast.replaceAllUsesWith(bits);
  }

  void narrow_operands(Instruction& user) {
    for (Use& use : user.operands()) {
      auto* mask = dyn_cast<Instruction>(use.get());
      if (!mask || !is_mask(mask)) continue;
      if (!combines_masks(*mask) && mask->getParent() == user.getParent()) continue;
      Value* lanes = wide(mask);
      builder_.SetInsertPoint(&user);
      use.set(builder_.CreateIsNeg(lanes));
    }
  }

  IRBuilder<> builder_;
  unsigned register_bits_;
  unsigned lane_bits_ = 32;
  std::vector<Instruction*> order_;
  DenseMap<Value*, Value*> wide_;
};

}  // namespace

void keep_masks_wide(Function& function, unsigned register_bits) {
  MaskWidener(function, register_bits).run();
}

}  // namespace lanewise::cpu
