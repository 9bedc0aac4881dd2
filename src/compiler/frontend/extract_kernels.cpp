#include "frontend/extract_kernels.h"

#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "analysis/shared_bytes.h"
#include "analysis/waits.h"
#include "ir/source_line.h"
#include "passes/debug_info.h"
#include "support/digest.h"

namespace lanewise::frontend {
namespace {

using namespace llvm;

// Copies globals in the order in which they are reached. Metadata is shared with the original.
class Extractor final : public ValueMaterializer {
 public:
  explicit Extractor(const Module& whole) : part_("kernel", whole.getContext()) {
    part_.setDataLayout(whole.getDataLayout());
    part_.setTargetTriple(whole.getTargetTriple());
    if (const NamedMDNode* flags = whole.getModuleFlagsMetadata()) {
      for (const MDNode* flag : flags->operands()) part_.addModuleFlag(const_cast<MDNode*>(flag));
    }
    // Code from any source may have been inlined.
    for (DICompileUnit* unit : whole.debug_compile_units()) {
      part_.getOrInsertNamedMetadata("llvm.dbg.cu")->addOperand(unit);
    }
  }

  void add(const Function& kernel) {
    mapper_.mapValue(kernel);
    for (; defined_ < reached_.size(); ++defined_) {
      const auto [original, copy] = reached_[defined_];
      if (const auto* function = dyn_cast<Function>(original)) {
        define(*function, *cast<Function>(copy));
      } else {
        cast<GlobalVariable>(copy)->setInitializer(
            mapper_.mapConstant(*cast<GlobalVariable>(original)->getInitializer()));
      }
    }
  }

  Module& part() { return part_; }

 private:
  Value* materialize(Value* value) override {
    GlobalObject* copy = nullptr;
    if (auto* alias = dyn_cast<GlobalAlias>(value)) value = alias->getAliaseeObject();
    if (Value* known = copies_.lookup(value)) return known;
    if (const auto* function = dyn_cast<Function>(value)) {
      auto* made = Function::Create(function->getFunctionType(), function->getLinkage(),
                                    function->getAddressSpace(), function->getName(), &part_);
      made->copyAttributesFrom(function);
      copy = made;
    } else if (const auto* variable = dyn_cast<GlobalVariable>(value)) {
      // Clang numbers the literals of the whole source.
      const StringRef name = variable->getName().starts_with(".str") ? ".str" : variable->getName();
      auto* made = new GlobalVariable(part_, variable->getValueType(), variable->isConstant(),
                                      variable->getLinkage(), nullptr, name, nullptr,
                                      variable->getThreadLocalMode(), variable->getAddressSpace());
      made->copyAttributesFrom(variable);
      copy = made;
    } else {
      return nullptr;
    }
    const auto* original = cast<GlobalObject>(value);
    copy->copyMetadata(original, 0);
    if (!original->isDeclaration()) reached_.emplace_back(original, copy);
    return copies_[value] = copy;
  }

  void define(const Function& original, Function& copy) {
    for (const auto [from, to] : zip(original.args(), copy.args())) copies_[&from] = &to;
    for (const BasicBlock& block : original) {
      copies_[&block] = CloneBasicBlock(&block, copies_, "", &copy);
    }
    for (Instruction& instruction : instructions(copy)) {
      mapper_.remapInstruction(instruction);
      mapper_.remapDbgRecordRange(&part_, instruction.getDbgRecordRange());
      instruction.setMetadata("srcloc", nullptr);  // inline PTX's offset in the source
    }
  }

  Module part_;
  ValueToValueMapTy copies_;
  ValueMapper mapper_{copies_, RF_NoModuleLevelChanges, nullptr, this};
  std::vector<std::pair<const GlobalObject*, GlobalObject*>> reached_;
  std::size_t defined_ = 0;
};

std::string write(const Module& module) {
  std::string bytes;
  raw_string_ostream stream(bytes);
  WriteBitcodeToFile(module, stream);
  return bytes;
}

// Lists the lines, and returns which of them each instruction has.
std::vector<std::uint32_t> number_lines(Module& module, std::vector<std::string>& lines) {
  DenseMap<std::pair<const DIFile*, unsigned>, std::uint32_t> numbers;
  std::vector<std::uint32_t> pattern;
  for (Function& function : module) {
    for (const Instruction& instruction : instructions(function)) {
      for (const DILocation* at = instruction.getDebugLoc(); at; at = at->getInlinedAt()) {
        const auto [entry, is_new] =
            numbers.try_emplace({at->getFile(), at->getLine()}, lines.size() + 1);
        if (is_new) lines.push_back(ir::source_line(*at));
        pattern.push_back(entry->second);
      }
      pattern.push_back(0);
    }
  }
  return pattern;
}

protocol::KernelCode extract(const Module& module, const protocol::KernelInfo& kernel,
                             bool is_checked) {
  Extractor extractor(module);
  extractor.add(*module.getFunction(kernel.symbol));
  const std::uint64_t shared_bytes = analysis::static_shared_bytes(extractor.part());
  if (kernel.family) {
    for (const protocol::Child& child : kernel.family->children) {
      extractor.add(*module.getFunction(child.symbol));
    }
  }
  Module& part = extractor.part();
  protocol::KernelCode code{.bitcode = write(part),
                            .static_shared_bytes = shared_bytes,
                            .may_signal = analysis::may_signal(part)};
  if (is_checked || passes::keeps_lines(part)) {
    // Its binary has a table of lines.
    code.identity = digest(code.bitcode);
    return code;
  }
  const std::vector<std::uint32_t> pattern = number_lines(part, code.lines);
  StripDebugInfo(part);
  code.identity = digest_parts(
      {write(part), toStringRef(ArrayRef(reinterpret_cast<const std::uint8_t*>(pattern.data()),
                                         pattern.size() * sizeof(std::uint32_t)))});
  return code;
}

}  // namespace

void extract_kernels(const Module& module, protocol::ParsedProgram& program) {
  // The instances of a template are numbered through the whole source.
  for (StructType* type : module.getIdentifiedStructTypes()) type->setName("");
  for (protocol::KernelInfo& kernel : program.kernels) {
    if (module.getFunction(kernel.symbol))
      kernel.code = extract(module, kernel, program.is_checked);
  }
}

}  // namespace lanewise::frontend
