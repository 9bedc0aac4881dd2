#include "nvcc/precompiled_headers.h"

#include <clang/Frontend/FrontendActions.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Lex/PreprocessorOptions.h>

#include <ranges>

#include "frontend/host/nvcc_dialect.h"
#include "support/digest.h"
#include "support/files.h"
#include "support/read_file.h"
#include "support/settings.h"

namespace lanewise::nvcc {
namespace {

namespace fs = std::filesystem;
using llvm::StringRef;

// Each has about 100 MB, and a source needs two.
constexpr std::size_t most_kept = 8;

// The #include <...> lines with which a text starts, up to the last of PyTorch's.
std::string leading_includes(StringRef rest) {
  std::string lines;
  std::size_t wanted = 0;
  while (!(rest = rest.ltrim()).empty()) {
    if (rest.consume_front("/*")) {
      rest = rest.split("*/").second;
      continue;
    }
    auto [line, next] = rest.split('\n');
    rest = next;
    if (line.rtrim().ends_with("\\")) break;
    if (line.starts_with("//")) continue;
    if (!line.consume_front("#include <") || !line.rtrim().ends_with(">")) break;
    lines += "#include <" + line.rtrim().str() + "\n";
    if (llvm::is_contained({"torch", "ATen", "c10"}, line.split('/').first)) wanted = lines.size();
  }
  return lines.substr(0, wanted);
}

// Leaves out what differs between sources that can share headers.
std::shared_ptr<clang::CompilerInvocation> shareable(const clang::CompilerInvocation& invocation) {
  auto shared = std::make_shared<clang::CompilerInvocation>(invocation);
  shared->getLangOpts().CUID.clear();
  clang::CodeGenOptions& code = shared->getCodeGenOpts();
  for (std::string* name : {&code.MainFileName, &code.ObjectFilenameForDebug,
                            &code.DebugCompilationDir, &code.CoverageCompilationDir})
    name->clear();
  shared->getFrontendOpts().OutputFile.clear();
  shared->getFrontendOpts().Inputs.clear();
  std::erase_if(shared->getPreprocessorOpts().Macros,
                [](const auto& macro) { return macro.first.starts_with("TORCH_EXTENSION_NAME="); });
  return shared;
}

std::string key_of(const clang::CompilerInvocation& shared, const std::string& includes) {
  const auto& folders = shared.getHeaderSearchOpts().UserEntries;
  const bool follows_directory = llvm::any_of(folders, [](const auto& folder) {
    return fs::path(folder.Path).is_relative() && fs::exists(folder.Path);
  });
  const CacheKey key = digest_parts({includes, llvm::join(shared.getCC1CommandLine(), "\n"),
                                     follows_directory ? fs::current_path().native() : ""});
  return fmt::format("{:016x}{:016x}", key.high, key.low);
}

// A line for each file, which changes if the file does.
std::string stamp(const auto& files) {
  std::string text;
  for (const StringRef file : files) {
    llvm::sys::fs::file_status status;
    if (llvm::sys::fs::status(file, status)) return "";
    text += fmt::format("{} {}\t{}\n", status.getSize(),
                        status.getLastModificationTime().time_since_epoch().count(), file.str());
  }
  return text;
}

bool is_current(StringRef stamps) {
  llvm::SmallVector<StringRef> files;
  stamps.split(files, '\n', -1, /*KeepEmpty=*/false);
  for (StringRef& line : files) line = line.split('\t').second;
  return !stamps.empty() && stamp(files) == stamps;
}

class Precompile final : public clang::GeneratePCHAction {
 public:
  explicit Precompile(Pass& pass) : pass_(pass) {}

  // The dialect would miss the user's code that it has not seen being parsed.
  bool has_users_code = false;

 private:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        StringRef file) override {
    auto generator = GeneratePCHAction::CreateASTConsumer(compiler, file);
    if (!generator) return nullptr;
    std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
    dialect_ =
        static_cast<frontend::NvccDialect*>(consumers.emplace_back(pass_.make_dialect()).get());
    consumers.push_back(std::move(generator));
    return std::make_unique<clang::MultiplexConsumer>(std::move(consumers));
  }

  void EndSourceFileAction() override {
    has_users_code = llvm::any_of(dialect_->tokens().all(), [](const clang::Token& token) {
      return token.isNot(clang::tok::eof);
    });
  }

  Pass& pass_;
  const frontend::NvccDialect* dialect_ = nullptr;
};

// Returns the stamps of all that the result depends on, and of itself if it can be used.
std::string precompile(const Source& source, std::shared_ptr<clang::CompilerInvocation> shared,
                       clang::InputKind kind, const std::string& header,
                       const std::string& output) {
  shared->getFrontendOpts().Inputs.emplace_back(header, kind);
  shared->getFrontendOpts().OutputFile = output;
  shared->getLangOpts().PCHInstantiateTemplates = true;
  Pass pass(source, std::move(shared), /*lists_system_files=*/true);
  Precompile action(pass);
  Report report = pass.run(action);
  report.files.push_back(fs::read_symlink("/proc/self/exe"));
  if (report.has_errors || !report.diagnostics.empty() || action.has_users_code) {
    fs::remove(output);
  } else {
    report.files.push_back(output);
  }
  return stamp(report.files);
}

// Another build may have just chosen one, so those used in the last hour stay.
void remove_oldest(const fs::path& folder) {
  std::multimap<fs::file_time_type, fs::path, std::greater<>> by_use;
  for (fs::path path : fs::directory_iterator(folder)) {
    if (path.extension() == ".pch")
      by_use.emplace(fs::last_write_time(fs::path(path).replace_extension(".stamps")), path);
  }
  const auto recently = fs::file_time_type::clock::now() - std::chrono::hours(1);
  for (const auto& [used, path] : by_use | std::views::drop(most_kept)) {
    if (used < recently) fs::remove(path);
  }
}

void use_precompiled_headers(const Source& source, clang::CompilerInvocation& invocation) try {
  // With several, the device's pass must see who reads __CUDA_ARCH__.
  if (setting("LANEWISE_HEADER_CACHE").empty() || source.command().architectures.size() > 1) return;
  const std::string includes = leading_includes(source.text());
  if (includes.empty()) return;
  const fs::path folder = fs::absolute(setting("LANEWISE_HEADER_CACHE"));
  const auto shared = shareable(invocation);
  const std::string stem = folder / key_of(*shared, includes);
  const std::string header = stem + ".h";
  const std::string precompiled = stem + ".pch";
  const std::string stamps = stem + ".stamps";
  if (!fs::exists(stamps)) {
    create_folder(folder);
    write_text(header, includes);
    return write_text(stamps, "");
  }
  if (!is_current(read_file(stamps))) {
    const clang::InputKind kind = invocation.getFrontendOpts().Inputs.front().getKind();
    write_text(stamps, precompile(source, shared, kind, header, precompiled));
    remove_oldest(folder);
  }
  if (!fs::exists(precompiled)) return;
  fs::last_write_time(stamps, fs::file_time_type::clock::now());
  invocation.getPreprocessorOpts().ImplicitPCHInclude = precompiled;
} catch (const std::runtime_error&) {
  // A folder that cannot be used costs only time.
  return;
}

}  // namespace

std::shared_ptr<clang::CompilerInvocation> with_precompiled_headers(
    const Source& source, std::shared_ptr<clang::CompilerInvocation> invocation) {
  use_precompiled_headers(source, *invocation);
  return invocation;
}

}  // namespace lanewise::nvcc
