#include "cpu/lower/lower_coordinates.h"

#include <cmath>
#include <limits>

#include "abi/texture.h"
#include "ir/rewrite.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;
using namespace llvm::PatternMatch;

// Far outside any texture, yet small enough that adding a few quarters to it is exact in a float.
constexpr int far_outside = 1 << 20;
constexpr double max_offset = 1 << 12;
constexpr int fraction_bits = 9;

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

Value* limit_integer(IRBuilder<>& builder, const CastInst& conversion) {
  Value* index = conversion.getOperand(0);
  const bool is_signed = isa<SIToFPInst>(conversion);
  if (index->getType()->getIntegerBitWidth() < 32) {
    index = builder.CreateIntCast(index, builder.getInt32Ty(), is_signed);
  }
  const auto limit = [&](Intrinsic::ID id, int bound) {
    index =
        builder.CreateBinaryIntrinsic(id, index, ConstantInt::getSigned(index->getType(), bound));
  };
  limit(is_signed ? Intrinsic::smin : Intrinsic::umin, far_outside);
  if (is_signed) limit(Intrinsic::smax, -far_outside);
  return builder.CreateTrunc(index, builder.getInt32Ty());
}

Value* to_fraction(IRBuilder<>& builder, Value* coordinate) {
  const auto number = [&](double value) { return ConstantFP::get(coordinate->getType(), value); };
  Value* is_normal =
      builder.CreateFCmpOGE(builder.CreateUnaryIntrinsic(Intrinsic::fabs, coordinate),
                            number(std::numeric_limits<float>::min()));
  Value* x = builder.CreateSelect(is_normal, coordinate, number(0));
  x = builder.CreateSelect(builder.CreateFCmpOLT(x, number(far_outside)), x, number(far_outside));
  x = builder.CreateSelect(builder.CreateFCmpOGT(x, number(-far_outside)), x, number(-far_outside));
  x = builder.CreateFMul(x, number(1 << fraction_bits));
  return builder.CreateFPToSI(builder.CreateUnaryIntrinsic(Intrinsic::floor, x),
                              builder.getInt32Ty());
}

// The coordinate is whole + fraction / 512, where the fraction may be of any size.
struct FixedPoint {
  Value* whole;
  Value* fraction;
};

FixedPoint to_fixed_point(IRBuilder<>& builder, Value* coordinate) {
  const std::optional<IntegerAndOffset> parts = split(coordinate);
  if (!parts) return {builder.getInt32(0), to_fraction(builder, coordinate)};
  return {limit_integer(builder, *parts->conversion),
          builder.getInt32(static_cast<std::int32_t>(std::ldexp(parts->offset, fraction_bits)))};
}

}  // namespace

bool lower_coordinates(Module& module) {
  const Function* whole = module.getFunction(LANEWISE_WHOLE_TEXELS);
  const Function* fine = module.getFunction(LANEWISE_TEXEL_512THS);
  const Function* integral = module.getFunction(LANEWISE_IS_INTEGRAL);
  if (!whole && !fine && !integral) return false;
  ir::rewrite_instructions(module, [&](IRBuilder<>& builder, Instruction& instruction) -> Value* {
    auto* call = dyn_cast<CallInst>(&instruction);
    const Value* callee = call ? call->getCalledOperand() : nullptr;
    if (!callee || !is_contained({whole, fine, integral}, callee)) return nullptr;
    if (callee == integral) return builder.getInt1(split(call->getArgOperand(0)).has_value());
    const auto [texels, fraction] = to_fixed_point(builder, call->getArgOperand(0));
    if (callee == fine)
      return builder.CreateAdd(builder.CreateShl(texels, fraction_bits), fraction);
    Value* more = builder.CreateNSWAdd(fraction, call->getArgOperand(1));
    return builder.CreateNSWAdd(texels, builder.CreateAShr(more, fraction_bits));
  });
  return true;
}

}  // namespace lanewise::cpu
