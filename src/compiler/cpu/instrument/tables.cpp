#include "cpu/instrument/tables.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>

#include "ir/source_line.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;
using protocol::CheckObject;
using Kind = CheckObject::Kind;

// A function's own variable is mangled as "f(int)::tile".
std::string name_in_source(StringRef symbol) {
  const std::string name = demangle(symbol.split('.').first);
  const std::size_t scope = name.rfind("::");
  return scope == std::string::npos ? name : name.substr(scope + 2);
}

CheckObject describe(const GlobalVariable& global) {
  const std::uint64_t bytes = global.getDataLayout().getTypeAllocSize(global.getValueType());
  if (global.getAddressSpace() != NVPTXAS::ADDRESS_SPACE_SHARED) {
    return {Kind::constant, "a constant", bytes};
  }
  const std::string name = name_in_source(global.getName());
  if (global.isDeclaration()) {
    return {Kind::dynamic_shared, fmt::format("dynamic shared memory '{}'", name)};
  }
  return {Kind::shared, fmt::format("shared variable '{}'", name), bytes};
}

CheckObject describe(const Value& start) {
  if (const auto* global = dyn_cast<GlobalVariable>(&start)) return describe(*global);
  if (const auto* local = dyn_cast<AllocaInst>(&start)) {
    const auto bytes = local->getAllocationSize(local->getDataLayout());
    if (bytes) return {Kind::local, "a local variable", bytes->getFixedValue()};
  }
  // Only a kernel's struct parameters, passed by reference, have both attributes.
  const auto* parameter = dyn_cast<llvm::Argument>(&start);
  if (parameter && parameter->hasNoAliasAttr() && parameter->getDereferenceableBytes() != 0) {
    return {Kind::constant, "a struct parameter", parameter->getDereferenceableBytes()};
  }
  return {};
}

}  // namespace

bool is_in_headers(const Instruction& instruction) {
  const DILocation* at = instruction.getDebugLoc();
  return !at || !ir::is_users_file(at->getFilename());
}

Value* Tables::add_site(const Instruction& instruction, protocol::CheckSite site) {
  site.line = ir::source_line(instruction);
  for (const DILocation* call = instruction.getDebugLoc(); call; call = call->getInlinedAt()) {
    if (call->getLine() == 0 || !ir::is_users_file(call->getFilename())) continue;
    site.calls.push_back(fmt::format("{} at {}", call->getScope()->getSubprogram()->getName().str(),
                                     ir::source_line(*call)));
  }
  const DILocation* at = instruction.getDebugLoc();
  site.is_in_library =
      at && !ir::is_users_file(at->getFilename()) && at->getFilename().contains("/cccl/");
  tables_.sites.push_back(std::move(site));
  return ConstantInt::get(llvm::Type::getInt32Ty(instruction.getContext()),
                          tables_.sites.size() - 1);
}

void Tables::add_variable(const llvm::Argument& address, const std::string& symbol) {
  add_object(address, {Kind::variable, fmt::format("variable '{}'", name_in_source(symbol)),
                       address.getDereferenceableBytes()});
}

std::uint32_t Tables::object_at(const Value& pointer) {
  if (const auto known = objects_.find(&pointer); known != objects_.end()) return known->second;
  CheckObject object = describe(pointer);
  return object.kind == Kind::unknown ? 0 : add_object(pointer, std::move(object));
}

std::uint32_t Tables::add_object(const Value& start, CheckObject object) {
  tables_.objects.push_back(std::move(object));
  return objects_[&start] = tables_.objects.size() - 1;
}

}  // namespace lanewise::cpu
