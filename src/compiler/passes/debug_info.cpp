#include "passes/debug_info.h"

#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/DebugInfo.h>

#include <filesystem>

#include "ir/source_line.h"

namespace lanewise::passes {
namespace {

using namespace llvm;

constexpr StringRef lines_flag = "lanewise.lines";
constexpr unsigned directory_operand = 1;

}  // namespace

void keep_lines(Module& module) {
  module.setModuleFlag(Module::Max, lines_flag, 1);
  module.setModuleFlag(Module::Max, "Dwarf Version", 4);
}

bool keeps_lines(const Module& module) { return module.getModuleFlag(lines_flag) != nullptr; }

void anchor_files(Module& module, StringRef directory) {
  DebugInfoFinder finder;
  finder.processModule(module);
  SmallSetVector<DIFile*, 16> files;
  const auto add_files_of = [&](const auto& scopes) {
    for (const DIScope* scope : scopes) files.insert(scope->getFile());
  };
  add_files_of(finder.compile_units());
  add_files_of(finder.subprograms());
  add_files_of(finder.scopes());
  for (DIFile* file : files) {
    if (file && file->getDirectory() == ".")
      file->replaceOperandWith(directory_operand, MDString::get(module.getContext(), directory));
  }
}

std::string full_path(const DIFile& file) {
  return (std::filesystem::path(file.getDirectory().str()) / file.getFilename().str())
      .lexically_normal();
}

void adopt_source_lines(Function& function, StringRef name) {
  Module& module = *function.getParent();
  module.setModuleFlag(Module::Warning, "Debug Info Version", DEBUG_METADATA_VERSION);
  DIBuilder builder(module);
  const auto lines = make_filter_range(instructions(function), ir::users_location);
  const DILocation* first = lines.empty() ? nullptr : ir::users_location(*lines.begin());
  const unsigned line = first ? first->getLine() : 0;
  DIFile* file = first ? first->getFile() : builder.createFile(name, "");
  builder.createCompileUnit(dwarf::DW_LANG_C_plus_plus_14, file, "", true, "", 0, "",
                            DICompileUnit::FullDebug);
  DISubprogram* scope = builder.createFunction(
      file, name, "", file, line, builder.createSubroutineType(builder.getOrCreateTypeArray({})),
      line, DINode::FlagZero, DISubprogram::SPFlagDefinition);
  function.setSubprogram(scope);
  const auto adopt = [&](const DILocation* old) {
    return old ? DILocation::get(module.getContext(), old->getLine(), old->getColumn(),
                                 builder.createLexicalBlockFile(scope, old->getFile()))
               : DILocation::get(module.getContext(), 0, 0, scope);
  };
  for (Instruction& instruction : instructions(function)) {
    // A call that may be inlined must have a place.
    if (instruction.getDebugLoc() || isa<CallInst>(instruction))
      instruction.setDebugLoc(adopt(ir::users_location(instruction)));
    updateLoopMetadataDebugLocations(instruction, [&](Metadata* part) -> Metadata* {
      const auto* old = dyn_cast<DILocation>(part);
      return old ? adopt(old) : part;
    });
  }
  builder.finalize();
}

}  // namespace lanewise::passes
