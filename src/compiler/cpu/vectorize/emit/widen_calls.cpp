// Calls of recursive functions. A row calls a vector version of the function with its mask, as in
// ISPC. There is one for each choice of the parameters that are uniform. A row with few lanes left
// calls the scalar function for each, so recursion that diverges costs little more than plain code.

#include "cpu/vectorize/emit/per_lane.h"
#include "cpu/vectorize/emit/vector_builder.h"
#include "cpu/vectorize/prepare/recursion.h"
#include "ir/control_edits.h"
#include "widen/widen.h"

namespace lanewise::cpu {

using namespace widen;
using namespace llvm;

namespace {

// After this many versions of a function, the next takes every parameter as varying.
constexpr std::ptrdiff_t max_versions = 3;

Function* vector_version(VectorJob& job, Function& scalar, unsigned width,
                         std::vector<bool> is_uniform) {
  const auto is_sibling = [&](const auto& version) {
    return std::get<0>(version.first) == &scalar && std::get<1>(version.first) == width;
  };
  if (!job.vector_versions.contains({&scalar, width, is_uniform}) &&
      count_if(job.vector_versions, is_sibling) >= max_versions) {
    is_uniform.assign(is_uniform.size(), false);
  }
  Function*& version = job.vector_versions[{&scalar, width, is_uniform}];
  if (version) return version;

  Function* copy = place_callee(scalar, width, is_uniform);
  VectorBuilder builder(*copy, {width, 1}, job, /*is_fallback=*/false);
  widen_function(builder, [&](Function& declared) {
    version = &declared;
    job.functions.push_back(version);
    declared.addFnAttrs(AttrBuilder(copy->getContext(), copy->getAttributes().getFnAttrs()));
  });
  copy->eraseFromParent();
  return version;
}

Value* call_for_row(VectorBuilder& builder, CallInst& call, unsigned row) {
  Function* callee = vector_version(builder.job, *call.getCalledFunction(), builder.tile.width,
                                    uniform_arguments(call, builder.shapes));
  SmallVector<Value*> arguments;
  for (const auto [argument, parameter] : zip(call.args(), callee->args())) {
    arguments.push_back(parameter.getType() == argument->getType()
                            ? builder.in_first_lane(argument, row)
                            : builder.vector(argument, row));
  }
  arguments.back() = builder.row_mask(row);
  Value* result = builder.CreateCall(callee, arguments);
  return call.use_empty() ? nullptr : result;
}

}  // namespace

void widen_own_call(VectorBuilder& builder, CallInst& call) {
  builder.define(&call, map_to_vector<4>(seq(builder.tile.rows), [&](unsigned row) {
    Value* lanes = builder.row_mask(row);
    const auto one_by_one = [&] { return repeat_per_lane(builder, call, row, lanes); };
    const auto together = [&] { return call_for_row(builder, call, row); };
    if (builder.tile.width == 1 || builder.is_fallback) return one_by_one();
    if (builder.all_active()) return together();
    Value* count = builder.CreateUnaryIntrinsic(Intrinsic::ctpop, builder.to_bits(lanes));
    Value* few = ConstantInt::get(count->getType(), builder.tile.width / 4);
    return ir::emit_if(builder, builder.CreateICmpULE(count, few), one_by_one, together);
  }));
}

}  // namespace lanewise::cpu
