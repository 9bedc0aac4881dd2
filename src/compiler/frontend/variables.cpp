#include "frontend/variables.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/Operator.h>
#include <llvm/Support/xxhash.h>

#include <cstring>

#include "lanewise/error.h"

namespace lanewise::frontend {
namespace {

using namespace llvm;

bool address_may_be_kept(const GlobalVariable& global) {
  SetVector<const Value*> addresses;
  addresses.insert(&global);
  for (std::size_t next = 0; next < addresses.size(); ++next) {
    for (const User* user : addresses[next]->users()) {
      if (const auto* call = dyn_cast<CallBase>(user)) {
        if (!call->getCalledFunction()->isDeclaration()) return true;
      } else if (isa<GEPOperator, AddrSpaceCastOperator, PHINode, SelectInst>(user)) {
        addresses.insert(user);
      } else if (!isa<LoadInst, ICmpInst>(user)) {
        return true;
      }
    }
  }
  return false;
}

bool holds_shared_address(const Constant& value) {
  if (const auto* global = dyn_cast<GlobalValue>(&value)) {
    return global->getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED;
  }
  return any_of(value.operands(),
                [](const Use& part) { return holds_shared_address(*cast<Constant>(part)); });
}

bool is_owned_by_program(const GlobalVariable& global) {
  if (global.isDeclaration() || global.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED) {
    return false;
  }
  // Such a table differs from block to block, so each binary builds it on the stack.
  if (global.isConstant() && holds_shared_address(*global.getInitializer())) return false;
  return !global.isConstant() || global.getInitializer()->needsRelocation() ||
         address_may_be_kept(global);
}

// Lays out an initial value as bytes and relocations.
class InitialValueWriter {
 public:
  InitialValueWriter(const DataLayout& layout, protocol::VariableInfo& variable)
      : layout_(layout), variable_(variable) {}

  void write(Constant& value, std::uint64_t offset) {
    if (value.isNullValue() || isa<UndefValue>(value)) return;
    if (auto* data = dyn_cast<ConstantDataSequential>(&value)) {
      write_bytes(data->getRawDataValues(), offset);
    } else if (auto* record = dyn_cast<ConstantStruct>(&value)) {
      const StructLayout* fields = layout_.getStructLayout(record->getType());
      for (unsigned i = 0; i < record->getNumOperands(); ++i) {
        write(*record->getOperand(i), offset + fields->getElementOffset(i));
      }
    } else if (value.getType()->isArrayTy() || value.getType()->isVectorTy()) {
      for (unsigned i = 0; Constant* element = value.getAggregateElement(i); ++i) {
        write(*element, offset + i * layout_.getTypeAllocSize(element->getType()));
      }
    } else if (auto* integer = dyn_cast<ConstantInt>(&value)) {
      write_integer(integer->getValue(), offset);
    } else if (auto* real = dyn_cast<ConstantFP>(&value)) {
      write_integer(real->getValue().bitcastToAPInt(), offset);
    } else if (is_contained({Instruction::IntToPtr, Instruction::PtrToInt},
                            Operator::getOpcode(&value))) {
      write(*cast<Constant>(value.getOperand(0)), offset);
    } else {
      write_address(value, offset);
    }
  }

 private:
  void write_bytes(StringRef bytes, std::uint64_t offset) {
    variable_.initial_bytes.resize(variable_.size);
    const std::size_t count = std::min<std::size_t>(bytes.size(), variable_.size - offset);
    std::memcpy(variable_.initial_bytes.data() + offset, bytes.data(), count);
  }

  void write_integer(const APInt& bits, std::uint64_t offset) {
    write_bytes(
        {reinterpret_cast<const char*>(bits.getRawData()), divideCeil(bits.getBitWidth(), 8)},
        offset);
  }

  void write_address(Constant& value, std::uint64_t offset) {
    APInt addend(64, 0);
    const Value* base = value.getType()->isPointerTy()
                            ? value.stripAndAccumulateConstantOffsets(layout_, addend, true)
                            : &value;
    if (isa<ConstantPointerNull>(base) && addend.isZero()) return;
    const auto* target = dyn_cast<GlobalVariable>(base);
    if (!target || !is_owned_by_program(*target)) {
      throw CompileError(fmt::format("error: the initial value of '{}' is not supported",
                                     variable_.name.empty() ? variable_.symbol : variable_.name));
    }
    variable_.relocations.push_back({offset, target->getName().str(), addend.getSExtValue()});
  }

  const DataLayout& layout_;
  protocol::VariableInfo& variable_;
};

// Clang numbers string literals in the order it meets them, which one more template instantiation
// can change. And PTX identifiers have no dots.
void give_stable_name(GlobalVariable& global) {
  std::string name = global.getName().str();
  const auto* text = dyn_cast<ConstantDataSequential>(global.getInitializer());
  if (name.starts_with(".str")) {
    name = fmt::format("__string_{:x}", xxh3_64bits(text ? text->getRawDataValues() : ""));
  }
  std::ranges::replace(name, '.', '$');
  global.setName(name);
}

protocol::VariableInfo describe(GlobalVariable& global, const NamedVariable& named) {
  const DataLayout& layout = global.getDataLayout();
  protocol::VariableInfo variable{
      .symbol = global.getName().str(),
      .name = named.name,
      .type = named.type,
      .size = layout.getTypeAllocSize(global.getValueType()),
      .alignment = layout.getPreferredAlign(&global).value(),
      .in_constant_memory = global.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_CONST,
      .is_read_only = global.isConstant(),
      .is_managed = named.is_managed};
  InitialValueWriter(layout, variable).write(*global.getInitializer(), 0);
  return variable;
}

}  // namespace

void export_variables(Module& module,
                      const std::map<std::string, NamedVariable>& variables_by_symbol,
                      protocol::ParsedProgram& parsed) {
  const auto name_of = [&](const GlobalVariable& global) {
    const auto named = variables_by_symbol.find(global.getName().str());
    return named == variables_by_symbol.end() ? NamedVariable() : named->second;
  };
  std::vector<GlobalVariable*> owned;
  for (GlobalVariable& global : make_early_inc_range(module.globals())) {
    if (global.isDeclaration()) continue;
    global.removeDeadConstantUsers();
    global.setExternallyInitialized(false);
    global.setLinkage(GlobalValue::InternalLinkage);
    if (is_owned_by_program(global)) {
      give_stable_name(global);
      global.setLinkage(GlobalValue::ExternalLinkage);
      global.setUnnamedAddr(GlobalValue::UnnamedAddr::None);
      global.setExternallyInitialized(!global.isConstant());
      owned.push_back(&global);
    } else if (const NamedVariable named = name_of(global);
               !named.name.empty() && !global.getInitializer()->needsRelocation()) {
      parsed.constants.push_back(describe(global, named));
      if (global.use_empty()) global.eraseFromParent();
    }
  }

  for (GlobalVariable* global : owned) {
    parsed.variables.push_back(describe(*global, name_of(*global)));
    // The program holds the value now. Leaving it out keeps the bitcode small.
    if (!global->isConstant())
      global->setInitializer(Constant::getNullValue(global->getValueType()));
  }
}

}  // namespace lanewise::frontend
