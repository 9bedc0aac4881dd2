#include "cpu/vectorize/emit/repeated_loads.h"

#include <llvm/Analysis/VectorUtils.h>

#include "cpu/vectorize/emit/lane_offsets.h"
#include "cpu/vectorize/emit/per_lane.h"
#include "ir/control_edits.h"

namespace lanewise::cpu {

using namespace llvm;
using namespace PatternMatch;

std::optional<RepeatedLoad> RepeatedLoad::find(Instruction& access, const analysis::Shapes& shapes,
                                               widen::AddressSums& sums) {
  const auto* load = dyn_cast<LoadInst>(&access);
  if (!load || !load->isSimple()) return std::nullopt;
  const auto terms = to_vector(varying_terms(sums.of(load->getPointerOperand()), shapes));
  if (terms.size() != 1 ||
      terms.front().second != load->getDataLayout().getTypeStoreSize(load->getType())) {
    return std::nullopt;
  }
  const auto* quotient = dyn_cast<BinaryOperator>(terms.front().first.first);
  if (!quotient || quotient->getType()->getScalarSizeInBits() < 32) return std::nullopt;
  const analysis::Stride stride = shapes.of(quotient->getOperand(0)).x;
  if (!stride.exact || stride.step != 1) return std::nullopt;
  for (const unsigned shift : {1, 2}) {
    if (match(quotient, m_Shr(m_Value(), m_SpecificInt(shift))) ||
        match(quotient, m_IDiv(m_Value(), m_SpecificInt(1U << shift)))) {
      return RepeatedLoad{quotient->getOperand(0), 1U << shift};
    }
  }
  return std::nullopt;
}

Value* RepeatedLoad::emit(VectorBuilder& builder, const RowAccess& access, unsigned row,
                          function_ref<Value*()> otherwise) const {
  const unsigned width = builder.tile.width;
  Value* first = builder.in_first_lane(dividend, row);
  const APInt top = APInt::getSignedMaxValue(first->getType()->getIntegerBitWidth());
  const auto load_runs = [&] {
    Value* start = address_in_lane(builder, access.pointer, row, builder.getInt32(0));
    Value* phase = builder.CreateZExt(builder.CreateAnd(first, repeats - 1), builder.getInt64Ty());
    Type* run = FixedVectorType::get(access.type, width / repeats);
    SmallVector<Value*> runs;
    for (unsigned lane = 0; lane < repeats; ++lane) {
      Value* skip =
          builder.CreateLShr(builder.CreateAdd(phase, builder.getInt64(lane)), Log2_32(repeats));
      Value* address = builder.CreateGEP(access.type, start, skip);
      runs.push_back(access.annotate(builder.CreateAlignedLoad(run, address, Align(1))));
    }
    return builder.CreateShuffleVector(builder.join(runs),
                                       createInterleaveMask(width / repeats, repeats));
  };
  return ir::emit_if(builder, builder.CreateICmpULE(first, builder.getInt(top - width)), load_runs,
                     otherwise);
}

}  // namespace lanewise::cpu
