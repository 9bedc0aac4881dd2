// A build step: gathers the headers that kernels may include, precompiles the prelude, and writes
// them all as a source file that defines embedded_files().
//
// Usage: lanewise_embed DEVICE_HEADERS LIBCXX_HEADERS CLANG_HEADERS CCCL_HEADERS OUTPUT.cpp

#include <clang/Frontend/FrontendActions.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <clang/Sema/Sema.h>
#include <clang/Serialization/ASTWriter.h>
#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <ranges>
#include <regex>
#include <sstream>

#include "frontend/clang/instance.h"
#include "frontend/embed/cccl.h"
#include "frontend/embed/xorwow_jumps.h"
#include "lanewise/error.h"

namespace lanewise::frontend {
namespace {

namespace fs = std::filesystem;

using Files = std::map<std::string, std::string>;

Files read_folder(const fs::path& folder, const std::regex& wanted) {
  Files files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    const std::string name = entry.path().lexically_relative(folder).string();
    if (!entry.is_regular_file() || !std::regex_match(name, wanted)) continue;
    std::ostringstream text;
    text << std::ifstream(entry.path(), std::ios::binary).rdbuf();
    files[name] = text.str();
  }
  return files;
}

// libc++ knows nothing of CUDA, so each public C++ header is made to declare device functions too.
Files read_libcxx(const fs::path& folder) {
  Files files = read_folder(folder, std::regex("(?!__cxx03|experimental|ext/|module).*"));
  for (auto& [name, text] : files) {
    if (name.starts_with("__") || name.ends_with(".h")) continue;
    text = fmt::format(
        "#pragma clang force_cuda_host_device begin\n{}\n#pragma clang force_cuda_host_device "
        "end{}",
        text, modification_notice);
  }
  return files;
}

class PreludeWriter : public clang::PCHGenerator {
 public:
  using PCHGenerator::PCHGenerator;

  void InitializeSema(clang::Sema& sema) override {
    PCHGenerator::InitializeSema(sema);
    sema_ = &sema;
  }

  // Clang would load every function on this list in every compile, to find no error in it.
  void HandleTranslationUnit(clang::ASTContext& context) override {
    sema_->DeclsToCheckForDeferredDiags.clear();
    PCHGenerator::HandleTranslationUnit(context);
  }

 private:
  clang::Sema* sema_ = nullptr;
};

struct PrecompileAction : clang::ASTFrontendAction {
  clang::TranslationUnitKind getTranslationUnitKind() override { return clang::TU_Prefix; }

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef) override {
    return std::make_unique<PreludeWriter>(
        compiler.getPreprocessor(), compiler.getModuleCache(), "prelude", "", output,
        compiler.getCodeGenOpts(), llvm::ArrayRef<std::shared_ptr<clang::ModuleFileExtension>>(),
        /*AllowASTWithErrors=*/false, /*IncludeTimestamps=*/false);
  }

  std::shared_ptr<clang::PCHBuffer> output = std::make_shared<clang::PCHBuffer>();
};

// Adds the file `output`, which holds the prelude and then `rest`.
void precompile(Files& files, const std::string& output, int standard, std::string_view rest) {
  // Its source is embedded too, for the diagnostics that pass through it.
  const std::string source = output + ".cu";
  files[source] = fmt::format("#include <lanewise/prelude.h>\n{}", rest);
  auto memory = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  for (const auto& [path, text] : files) {
    memory->addFile(path, 0, llvm::MemoryBuffer::getMemBuffer(text));
  }
  const auto compiler =
      make_clang(source, standard, {"-Werror", "-Wsystem-headers", "-Wno-macro-redefined"}, memory,
                 llvm::errs());
  compiler->getLangOpts().CompilingPCH = true;
  compiler->getLangOpts().PCHInstantiateTemplates = true;  // or every compile would
  PrecompileAction action;
  if (!compiler->ExecuteAction(action)) throw InternalError("the prelude does not compile");
  files[output].assign(action.output->Data.begin(), action.output->Data.end());
}

void write_source(const Files& files, const std::string& output) {
  std::string bytes;
  std::string table;
  for (const auto& [path, text] : files) {
    table += fmt::format("{{\"{}\", {{bytes + {}, {}}}}},\n", path, bytes.size(), text.size());
    bytes += text;
    bytes.append(8 - bytes.size() % 8, '\0');  // Clang wants a terminator, and aligned bitstreams
  }
  std::ofstream(output + ".bin", std::ios::binary) << bytes;
  std::ofstream(output) << fmt::format(R"(#include "frontend/embedded_files.h"
asm(".pushsection .rodata\n.balign 8\nlanewise_embedded_bytes:\n.incbin \"{}.bin\"\n.popsection");
extern const char bytes[] asm("lanewise_embedded_bytes") __attribute__((visibility("hidden")));
std::span<const lanewise::frontend::EmbeddedFile> lanewise::frontend::embedded_files() {{
static const EmbeddedFile files[] = {{
{}}};
return files;
}}
)",
                                       output, table);
}

void embed(char** arguments) {
  Files files;
  const auto add = [&](std::string_view folder, const Files& contents) {
    for (const auto& [name, text] : contents) {
      files[fmt::format("{}{}/{}", embedded_root, folder, name)] = text;
    }
  };
  add("include", read_folder(arguments[0], std::regex("(?!libc\\+\\+/|\\.).*")));
  for (const auto name : std::views::split(std::string_view(LANEWISE_COVERED_HEADERS), ' ')) {
    add("include", {{std::string(name.begin(), name.end()) + ".h", ""}});
  }
  add("libc++", read_libcxx(arguments[1]));
  add("libc++", read_folder(fs::path(arguments[0]) / "libc++", std::regex(".*")));
  add("clang",
      read_folder(arguments[2], std::regex("(__)?(std(arg|bool|def|align)|float|iso|limits).*")));
  const std::string jumps = xorwow_jumps_header();
  add("include", {{"lanewise/random/xorwow_jumps.h", jumps}});
  std::ofstream(fs::path(arguments[4]).replace_filename("xorwow_jumps.h"))
      << jumps;  // the toolkit's
  Files cccl = read_folder(arguments[3], std::regex("(cub|cuda|nv|thrust)/.*"));
  adapt_cccl(cccl);
  add("cccl", cccl);
  for (const int standard : language_standards) {
    for (const std::string_view header : precompiled_headers) {
      precompile(files, precompiled_prelude_path(standard, header), standard,
                 header.empty() ? "" : fmt::format("#include <{}>\n", header));
    }
  }
  precompile(files, precompiled_cccl_path(), cccl_standard,
             fmt::format("#pragma clang diagnostic push\n"
                         "#pragma clang diagnostic ignored \"-Weverything\"\n"
                         "#define __CUDA_ARCH__ {0}0\n#define __CUDA_ARCH_LIST__ {0}0\n"
                         "#include <lanewise/precompiled_cccl.h>\n"
                         "#pragma clang diagnostic pop\n",
                         cccl_capability));
  write_source(files, arguments[4]);
}

}  // namespace
}  // namespace lanewise::frontend

int main(int count, char** arguments) try {
  if (count != 6) throw lanewise::UsageError("expected four folders and an output file");
  lanewise::frontend::embed(arguments + 1);
  return 0;
} catch (const std::exception& error) {
  llvm::errs() << "lanewise_embed: " << error.what() << '\n';
  return 1;
}
