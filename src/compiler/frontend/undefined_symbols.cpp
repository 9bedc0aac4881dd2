#include "frontend/undefined_symbols.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/Support/LineIterator.h>

#include "abi/grid_sync.h"
#include "analysis/texture_calls.h"
#include "frontend/files.h"
#include "ir/source_line.h"
#include "lanewise/error.h"
#include "passes/lower_launches.h"

namespace lanewise::frontend {
namespace {

using namespace llvm;

const Instruction* find_use(const Value& value) {
  for (const User* user : value.users()) {
    if (const auto* instruction = dyn_cast<Instruction>(user)) return instruction;
    if (isa<GlobalValue>(user)) continue;
    if (const Instruction* instruction = find_use(*user)) return instruction;
  }
  return nullptr;
}

// Clang's name for the file of a line table, which leaves out the root.
std::string locate(const std::string& path, const protocol::ParseRequest& request,
                   vfs::FileSystem& files) {
  for (std::size_t root = 0; root < request.roots.size(); ++root) {
    std::string whole = fmt::format("{}/{}", protocol::root_name(root), path);
    if (files.exists(whole)) return whole;
  }
  return path;
}

// The place "file:line" in full, and its text laid out as Clang does.
std::pair<std::string, std::string> quote_line(StringRef place,
                                               const protocol::ParseRequest& request) {
  const auto [name, number] = place.rsplit(':');
  const auto disk = makeIntrusiveRefCnt<Disk>(request);
  for (const protocol::Source& source : request.sources) {
    const auto files = make_file_system(request, source, *disk);
    const std::string path = locate(name.str(), request, *files);
    const auto file = files->getBufferForFile(path);
    if (!file) continue;
    for (line_iterator line(**file); !line.is_at_end(); ++line) {
      if (std::to_string(line.line_number()) != number) continue;
      return {fmt::format("{}:{}", path, line.line_number()),
              fmt::format("{:>5} | {}\n", line.line_number(), line->str())};
    }
  }
  return {place.str(), ""};
}

}  // namespace

bool back_ends_define(const GlobalObject& global) {
  const StringRef name = global.getName();
  const auto* function = llvm::dyn_cast<llvm::Function>(&global);
  return (function && function->isIntrinsic()) || name.starts_with("__nv_") ||
         passes::is_in_device_runtime(name) || analysis::is_texture_function(name) ||
         is_contained({"vprintf", "__assertfail", "malloc", "free"}, name) ||
         protocol::is_grid_function(name) ||
         global.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED;
}

void reject_undefined_symbols(const Module& module, const protocol::ParseRequest& request) {
  std::string errors;
  for (const GlobalObject& global : module.global_objects()) {
    if (!global.isDeclaration() || global.use_empty() || back_ends_define(global)) continue;
    const Instruction* use = find_use(global);
    const auto [place, quote] =
        quote_line(use ? ir::source_line(*use) : request.sources.front().path, request);
    errors += fmt::format("{}: error: {} '{}' has no definition for the device\n{}", place,
                          isa<Function>(global) ? "function" : "variable",
                          demangle(global.getName()), quote);
  }
  if (!errors.empty()) throw CompileError(errors);
}

}  // namespace lanewise::frontend
