#include "cuda/lower/lower_textures.h"

#include <array>

#include "analysis/texture_calls.h"

namespace lanewise::cuda {
namespace {

using namespace llvm;
using analysis::TextureCall;
using protocol::TextureLookup;

const char* name_of(protocol::TextureTarget target) {
  constexpr std::array names{"1d", "2d", "3d", "1d.array", "2d.array", "cube", "cube.array"};
  return names.at(static_cast<std::size_t>(target));
}

CallInst* call_nvvm(IRBuilder<>& builder, const std::string& name, ArrayRef<Value*> operands) {
  return builder.CreateIntrinsic(Intrinsic::lookupIntrinsicID("llvm.nvvm." + name), operands);
}

Value* to_words(IRBuilder<>& builder, Value* result, llvm::Type* type) {
  const auto* fields = dyn_cast<StructType>(result->getType());
  Value* words = Constant::getNullValue(type);
  for (unsigned i = 0; i < (fields ? fields->getNumElements() : 1); ++i) {
    Value* part = fields ? builder.CreateExtractValue(result, i) : result;
    words = builder.CreateInsertElement(words,
                                        builder.CreateZExtOrBitCast(part, builder.getInt32Ty()), i);
  }
  return words;
}

// The texture's format decides what the four words hold, whatever type the instruction names.
Value* emit_fetch(IRBuilder<>& builder, const TextureCall& fetch) {
  const TextureLookup lookup = fetch.lookup();
  if (lookup == TextureLookup::by_index) {
    return call_nvvm(builder, "tex.unified.1d.v4u32.s32", {fetch.handle(), fetch.index()});
  }
  const int axes = axes_of(fetch.target());
  SmallVector<Value*> operands{fetch.handle()};
  if (is_layered(fetch.target())) operands.push_back(fetch.index());
  for (int axis = 0; axis < axes; ++axis) operands.push_back(fetch.coordinate(axis));
  if (lookup == TextureLookup::gathered) {
    const char channel = "rgba"[cast<ConstantInt>(fetch.index())->getZExtValue()];
    return call_nvvm(builder, fmt::format("tld4.unified.{}.2d.v4u32.f32", channel), operands);
  }
  const char* detail = "";
  if (lookup == TextureLookup::at_level) {
    detail = ".level";
    operands.push_back(fetch.level());
  } else if (lookup == TextureLookup::by_gradient) {
    detail = ".grad";
    for (int i = 0; i < 2 * axes; ++i) operands.push_back(fetch.gradient(i / axes, i % axes));
  }
  return call_nvvm(builder,
                   fmt::format("tex.unified.{}{}.v4u32.f32", name_of(fetch.target()), detail),
                   operands);
}

Value* emit_surface_access(IRBuilder<>& builder, const TextureCall& access) {
  constexpr std::array types{"i8", "i16", "i32", "v2i32", "v4i32"};
  constexpr std::array boundaries{"zero", "clamp", "trap"};
  const bool writes = access.kind() == TextureCall::Kind::surface_write;
  SmallVector<Value*> operands{access.handle()};
  if (is_layered(access.target())) operands.push_back(access.coordinate(2));
  for (int axis = 0; axis < axes_of(access.target()); ++axis) {
    operands.push_back(access.coordinate(axis));
  }
  for (int i = 0; writes && i < std::max(access.bytes() / 4, 1); ++i) {
    operands.push_back(
        builder.CreateTrunc(access.word(i), builder.getIntNTy(access.bytes() < 4 ? 16 : 32)));
  }
  return call_nvvm(builder,
                   fmt::format("{}.{}.{}.{}", writes ? "sust.b" : "suld", name_of(access.target()),
                               types.at(Log2_32(access.bytes())),
                               boundaries.at(static_cast<std::size_t>(access.boundary()))),
                   operands);
}

}  // namespace

void lower_textures(Module& module) {
  for (const TextureCall& access : analysis::find_texture_calls(module)) {
    CallInst& call = access.call();
    IRBuilder<> builder(&call);
    Value* result = access.kind() == TextureCall::Kind::fetch
                        ? emit_fetch(builder, access)
                        : emit_surface_access(builder, access);
    if (!call.use_empty()) call.replaceAllUsesWith(to_words(builder, result, call.getType()));
    call.eraseFromParent();
  }
}

}  // namespace lanewise::cuda
