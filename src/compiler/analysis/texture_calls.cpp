#include "analysis/texture_calls.h"

#include <array>

#include "analysis/parameters.h"

namespace lanewise::analysis {
namespace {

using namespace llvm;

// By TextureCall::Kind.
constexpr std::array<StringLiteral, 3> functions{"__lanewise_fetch", "__lanewise_surface_read",
                                                 "__lanewise_surface_write"};

// Where in the packed arguments a value comes from, if it does.
std::optional<std::uint64_t> place_of(const Value* value, const Function& kernel) {
  const DataLayout& layout = kernel.getDataLayout();
  std::int64_t offset = 0;
  const auto* load = dyn_cast<LoadInst>(value);
  if (load) value = GetPointerBaseWithConstantOffset(load->getPointerOperand(), offset, layout);
  const auto* parameter = dyn_cast<Argument>(value);
  if (!parameter || parameter->getParent() != &kernel ||
      (load && !(parameter->hasByValAttr() && analysis::is_only_loaded(*parameter)))) {
    return std::nullopt;
  }
  return analysis::packed_places(kernel)[parameter->getArgNo()] + offset;
}

}  // namespace

bool is_texture_function(StringRef name) { return is_contained(functions, name); }

std::optional<TextureCall> TextureCall::of(Instruction& instruction) {
  auto* call = dyn_cast<CallInst>(&instruction);
  const Function* callee = call ? call->getCalledFunction() : nullptr;
  const auto* found = callee ? find(functions, callee->getName()) : functions.end();
  if (found == functions.end()) return std::nullopt;
  return TextureCall(*call, Kind(found - functions.begin()));
}

SmallVector<Value*, 2> TextureCall::handle_sources() const {
  SmallVector<Value*, 2> sources;
  SmallSetVector<Value*, 4> reached;
  reached.insert(handle());
  for (std::size_t i = 0; i < reached.size(); ++i) {
    if (auto* phi = dyn_cast<PHINode>(reached[i])) {
      reached.insert_range(phi->incoming_values());
    } else if (auto* choice = dyn_cast<SelectInst>(reached[i])) {
      reached.insert_range(drop_begin(choice->operands()));
    } else {
      sources.push_back(reached[i]);
    }
  }
  return sources;
}

void TextureCall::set_format(std::uint32_t format) const {
  call_->setArgOperand(1, ConstantInt::get(llvm::Type::getInt32Ty(call_->getContext()), format));
}

SmallVector<TextureCall> find_texture_calls(Module& module) {
  SmallVector<TextureCall> calls;
  for (const StringRef name : functions) {
    Function* function = module.getFunction(name);
    if (!function) continue;
    for (User* user : function->users()) calls.push_back(*TextureCall::of(*cast<CallInst>(user)));
  }
  return calls;
}

bool specialize_textures(Function& kernel, ArrayRef<protocol::TextureFact> facts) {
  bool are_all_known = true;
  for (const TextureCall& access : find_texture_calls(*kernel.getParent())) {
    if (access.format() != protocol::unknown_format) continue;
    SmallSetVector<int, 2> formats;
    for (const Value* source : access.handle_sources()) {
      const auto* fact =
          std::ranges::find(facts, place_of(source, kernel), &protocol::TextureFact::place);
      formats.insert(fact == facts.end() ? protocol::unknown_format : fact->format);
    }
    if (formats.contains(protocol::unknown_format)) {
      are_all_known = false;
    } else if (formats.size() == 1) {
      access.set_format(formats.front());
    }
  }
  return are_all_known;
}

}  // namespace lanewise::analysis
