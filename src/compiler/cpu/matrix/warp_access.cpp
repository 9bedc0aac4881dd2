#include "cpu/matrix/warp_access.h"

#include "ir/rewrite.h"
#include "passes/keep_bad_accesses.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;
using widen::LaneOp;

constexpr StringRef ends_load = "lanewise.ends_load";

// A byte for each field of each spot.
Constant* encode(LLVMContext& context, const Pattern& pattern) {
  SmallVector<std::uint32_t, widen::warp_size> words;
  for (const Spot& spot : pattern) words.push_back(spot.row | spot.column << 8 | spot.owner << 16);
  return ConstantDataArray::get(context, words);
}

Value* shuffle_address(IRBuilder<>& builder, Value* address, Value* lane) {
  Value* bits = builder.CreatePtrToInt(address, builder.getInt64Ty());
  Value* shuffled = builder.getInt64(0);
  for (const unsigned shift : {0, 32}) {
    Value* half = builder.CreateTrunc(builder.CreateLShr(bits, shift), builder.getInt32Ty());
    half = builder.CreateIntrinsic(Intrinsic::nvvm_shfl_sync_idx_i32,
                                   {builder.getInt32(~0U), half, lane, builder.getInt32(31)});
    shuffled = builder.CreateOr(builder.CreateShl(builder.CreateZExt(half, bits->getType()), shift),
                                shuffled);
  }
  return builder.CreateIntToPtr(shuffled, address->getType());
}

class ThreadLowering {
 public:
  Value* operator()(IRBuilder<>& builder, Instruction& instruction) {
    const auto op = widen::lane_op(&instruction);
    if (op == LaneOp::meet) {
      // To the checker a vote orders no memory.
      if (passes::is_checked(*instruction.getModule()) && !instruction.hasMetadata(ends_load))
        return builder.CreateIntrinsic(Intrinsic::nvvm_vote_any_sync,
                                       {builder.getInt32(~0U), builder.getTrue()});
      return builder.CreateIntrinsic(Intrinsic::nvvm_bar_warp_sync, {builder.getInt32(~0U)});
    }
    if (op != LaneOp::pick && op != LaneOp::place) return nullptr;
    const WarpAccess access(cast<CallInst>(instruction));
    Value* address = own_address(builder, access);
    if (access.stored) return builder.CreateAlignedStore(access.stored, address, Align(1));
    return builder.CreateAlignedLoad(access.type, address, Align(1));
  }

 private:
  Value* own_address(IRBuilder<>& builder, const WarpAccess& access) {
    GlobalVariable*& table = tables_[access.pattern];
    if (!table) {
      Constant* words = encode(builder.getContext(), access.pattern);
      table = new GlobalVariable(*builder.GetInsertBlock()->getModule(), words->getType(), true,
                                 GlobalValue::PrivateLinkage, words);
    }
    Type* word = builder.getInt32Ty();
    Value* lane = builder.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_laneid, {});
    Value* spot = builder.CreateLoad(word, builder.CreateGEP(word, table, lane));
    const auto field = [&](unsigned index) {
      return builder.CreateAnd(builder.CreateLShr(spot, 8 * index), 0xff);
    };
    Value* address = access.matrix.address;
    if (any_of(access.pattern, [](const Spot& each) { return each.owner != 0; })) {
      address = shuffle_address(builder, address, field(2));
    }
    Value* row = builder.CreateZExt(field(0), builder.getInt64Ty());
    address = builder.CreatePtrAdd(address, builder.CreateMul(row, access.matrix.row_bytes));
    return builder.CreateGEP(access.type, address, field(1));
  }

  std::map<Pattern, GlobalVariable*> tables_;
};

}  // namespace

Pattern make_pattern(function_ref<Spot(unsigned)> spot_of) {
  Pattern pattern;
  for (unsigned lane = 0; lane < pattern.size(); ++lane) pattern[lane] = spot_of(lane);
  return pattern;
}

Value* load_by_warp(IRBuilderBase& builder, Type* type, const Matrix& matrix,
                    const Pattern& pattern) {
  return widen::emit(builder, LaneOp::pick, type,
                     {matrix.address, matrix.row_bytes, encode(builder.getContext(), pattern)});
}

void store_by_warp(IRBuilderBase& builder, Value* value, const Matrix& matrix,
                   const Pattern& pattern) {
  widen::emit(builder, LaneOp::place, builder.getVoidTy(),
              {matrix.address, matrix.row_bytes, encode(builder.getContext(), pattern), value});
}

void meet_warp(IRBuilderBase& builder, bool has_loaded) {
  auto* meeting = cast<Instruction>(widen::emit(builder, LaneOp::meet, builder.getVoidTy()));
  if (has_loaded && passes::is_checked(*meeting->getModule()))
    meeting->setMetadata(ends_load, MDNode::get(builder.getContext(), {}));
}

WarpAccess::WarpAccess(const CallInst& call)
    : stored(call.arg_size() > 3 ? call.getArgOperand(3) : nullptr),
      type(stored ? stored->getType() : call.getType()),
      matrix{call.getArgOperand(0), call.getArgOperand(1)},
      pattern(make_pattern([&](unsigned lane) {
        const auto word = static_cast<unsigned>(
            cast<ConstantInt>(cast<Constant>(call.getArgOperand(2))->getAggregateElement(lane))
                ->getZExtValue());
        return Spot{word & 0xff, word >> 8 & 0xff, word >> 16};
      })) {}

void lower_warp_accesses(Module& module) { ir::rewrite_instructions(module, ThreadLowering()); }

}  // namespace lanewise::cpu
