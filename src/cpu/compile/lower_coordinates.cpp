#include "cpu/compile/lower_coordinates.h"

#include <llvm/IR/PatternMatch.h>

#include <cmath>
#include <limits>

#include "cpu/compile/rewrite.h"
#include "cpu/texture_abi.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;
using namespace llvm::PatternMatch;

// Far outside any texture, yet small enough that adding a few quarters to it is exact in a float.
constexpr int far_outside = 1 << 20;
constexpr double max_offset = 1 << 12;

struct IntegerAndOffset {
  CastInst* conversion;
  double offset = 0;
};

std::optional<IntegerAndOffset> split(Value* coordinate) {
  if (isa<SIToFPInst, UIToFPInst>(coordinate)) return {{cast<CastInst>(coordinate)}};
  Value* rest = nullptr;
  const APFloat* constant = nullptr;
  if (!match(coordinate, m_c_FAdd(m_Value(rest), m_APFloat(constant)))) return std::nullopt;
  std::optional<IntegerAndOffset> parts = split(rest);
  if (!parts) return std::nullopt;
  parts->offset += constant->convertToDouble();
  const bool is_exact =
      std::abs(parts->offset) <= max_offset && std::fmod(constant->convertToDouble(), 0.25) == 0;
  return is_exact ? parts : std::nullopt;
}

Value* from_integer(IRBuilder<>& builder, const IntegerAndOffset& parts, unsigned bits) {
  Value* index = parts.conversion->getOperand(0);
  const bool is_signed = isa<SIToFPInst>(parts.conversion);
  if (index->getType()->getIntegerBitWidth() < 32) {
    index = builder.CreateIntCast(index, builder.getInt32Ty(), is_signed);
  }
  const auto limit = [&](Intrinsic::ID id, int bound) {
    index =
        builder.CreateBinaryIntrinsic(id, index, ConstantInt::getSigned(index->getType(), bound));
  };
  limit(is_signed ? Intrinsic::smin : Intrinsic::umin, far_outside);
  if (is_signed) limit(Intrinsic::smax, -far_outside);
  const auto offset = static_cast<std::int32_t>(std::floor(std::ldexp(parts.offset, bits)));
  index = builder.CreateShl(builder.CreateTrunc(index, builder.getInt32Ty()), bits, "",
                            /*HasNUW=*/false, /*HasNSW=*/true);
  return builder.CreateNSWAdd(index, builder.getInt32(offset));
}

Value* from_float(IRBuilder<>& builder, Value* coordinate, unsigned bits) {
  const auto number = [&](double value) { return ConstantFP::get(coordinate->getType(), value); };
  Value* is_normal =
      builder.CreateFCmpOGE(builder.CreateUnaryIntrinsic(Intrinsic::fabs, coordinate),
                            number(std::numeric_limits<float>::min()));
  Value* x = builder.CreateSelect(is_normal, coordinate, number(0));
  x = builder.CreateSelect(builder.CreateFCmpOLT(x, number(far_outside)), x, number(far_outside));
  x = builder.CreateSelect(builder.CreateFCmpOGT(x, number(-far_outside)), x, number(-far_outside));
  x = builder.CreateUnaryIntrinsic(Intrinsic::floor, builder.CreateFMul(x, number(1 << bits)));
  return builder.CreateFPToSI(x, builder.getInt32Ty());
}

}  // namespace

bool lower_coordinates(Module& module) {
  const Function* whole = module.getFunction(LANEWISE_WHOLE_TEXELS);
  const Function* fine = module.getFunction(LANEWISE_TEXEL_512THS);
  if (!whole && !fine) return false;
  rewrite_instructions(module, [&](IRBuilder<>& builder, Instruction& instruction) -> Value* {
    auto* call = dyn_cast<CallInst>(&instruction);
    const Value* callee = call ? call->getCalledOperand() : nullptr;
    if (!callee || (callee != whole && callee != fine)) return nullptr;
    Value* coordinate = call->getArgOperand(0);
    const unsigned bits = callee == whole ? 0 : 9;
    const std::optional<IntegerAndOffset> parts = split(coordinate);
    return parts ? from_integer(builder, *parts, bits) : from_float(builder, coordinate, bits);
  });
  return true;
}

}  // namespace lanewise::cpu
