#include "cpu/lower/share_fetches.h"

#include <llvm/Transforms/Utils/ModuleUtils.h>

#include <array>

#include "analysis/texture_calls.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;
using analysis::TextureCall;

constexpr std::size_t max_inlined = 3;
constexpr unsigned channels = 4;
// The handle, the coordinates and the index. The CPU has no use for a level or gradients.
constexpr std::array<unsigned, 5> sampling_operands{0, 4, 5, 6, 7};
constexpr StringLiteral body_suffix = ".shared";

SmallVector<Value*> operands_of(const TextureCall& fetch) {
  return map_to_vector(sampling_operands,
                       [&](unsigned i) { return fetch.call().getArgOperand(i); });
}

void define_body(const Function& declaration, const TextureCall& model) {
  Module& module = *model.call().getModule();
  Function* body = Function::Create(declaration.getFunctionType(), GlobalValue::InternalLinkage,
                                    declaration.getName() + body_suffix, module);
  appendToUsed(module, body);
  IRBuilder<> builder(BasicBlock::Create(module.getContext(), "", body));
  CallInst& copy = *builder.Insert(cast<CallInst>(model.call().clone()));
  copy.setDebugLoc({});
  for (Use& operand : copy.args()) {
    if (!isa<Constant>(operand)) operand.set(Constant::getNullValue(operand->getType()));
  }
  for (const auto [place, parameter] : zip_equal(sampling_operands, body->args())) {
    copy.setArgOperand(place, &parameter);
  }
  Value* result = PoisonValue::get(body->getReturnType());
  for (unsigned i = 0; i < channels; ++i) {
    result = builder.CreateInsertValue(result, builder.CreateExtractElement(&copy, i), i);
  }
  builder.CreateRet(result);
}

Function& shared_function(const TextureCall& fetch) {
  Module& module = *fetch.call().getModule();
  const std::string name = fmt::format("lanewise_fetch_{}_{}", static_cast<int>(fetch.target()),
                                       static_cast<int>(fetch.lookup()));
  if (Function* known = module.getFunction(name)) return *known;
  llvm::Type* word = llvm::Type::getInt32Ty(module.getContext());
  const auto types = map_to_vector(operands_of(fetch), [](Value* in) { return in->getType(); });
  Function& declaration = *Function::Create(
      FunctionType::get(StructType::get(word, word, word, word), types, /*isVarArg=*/false),
      GlobalValue::ExternalLinkage, name, module);
  declaration.setDoesNotThrow();
  declaration.setWillReturn();
  define_body(declaration, fetch);
  return declaration;
}

}  // namespace

void share_fetches(Module& module) {
  SmallVector<TextureCall> fetches = analysis::find_texture_calls(module);
  erase_if(fetches, [](const TextureCall& each) {
    return each.kind() != TextureCall::Kind::fetch || each.format() != protocol::unknown_format;
  });
  if (fetches.size() <= max_inlined) return;
  for (const TextureCall& fetch : fetches) {
    CallInst& call = fetch.call();
    IRBuilder<> builder(&call);
    Value* result = builder.CreateCall(&shared_function(fetch), operands_of(fetch));
    Value* words = PoisonValue::get(call.getType());
    for (unsigned i = 0; i < channels; ++i) {
      words = builder.CreateInsertElement(words, builder.CreateExtractValue(result, i), i);
    }
    call.replaceAllUsesWith(words);
    call.eraseFromParent();
  }
}

void connect_shared_fetches(Module& module) {
  for (Function& body : module) {
    StringRef name = body.getName();
    if (!name.consume_back(body_suffix)) continue;
    if (Function* declaration = module.getFunction(name)) declaration->replaceAllUsesWith(&body);
  }
}

}  // namespace lanewise::cpu
