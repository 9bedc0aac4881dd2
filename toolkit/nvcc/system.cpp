#include "nvcc/system.h"

#include <clang/Options/Options.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Option/ArgList.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Program.h>

#include <regex>

#include "lanewise/error.h"
#include "support/read_file.h"

namespace lanewise::nvcc {
namespace {

namespace fs = std::filesystem;
using llvm::StringRef;

int execute(const Words& words, llvm::ArrayRef<std::optional<StringRef>> redirects) {
  const auto program = llvm::sys::findProgramByName(words.front());
  if (!program) {
    throw CompileError(fmt::format(
        "cannot find '{}'; install it, or name another host compiler with -ccbin", words.front()));
  }
  std::string failure;
  const int status = llvm::sys::ExecuteAndWait(*program, llvm::to_vector_of<StringRef>(words), {},
                                               redirects, 0, 0, &failure);
  if (status < 0) throw CompileError(fmt::format("'{}' failed: {}", words.front(), failure));
  return status;
}

}  // namespace

const fs::path& toolkit_folder() {
  static const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path() / "cuda";
  return folder;
}

bool is_toolkit_headers(const fs::path& folder) {
  std::error_code unreadable;
  const auto has_headers = [&](const fs::path& path) {
    return fs::exists(path / "cuda_fp16.hpp", unreadable) &&
           !fs::exists(path / "stdio.h", unreadable);
  };
  return has_headers(folder) || (folder.filename() == "cccl" && has_headers(folder.parent_path()));
}

std::string find_host_compiler(const std::string& given) {
  std::error_code unreadable;
  if (fs::is_directory(given, unreadable)) return fs::path(given) / "g++";
  std::string name = fs::path(given).filename();
  name = std::regex_replace(name, std::regex(R"(\bgcc\b)"), "g++");
  name = std::regex_replace(name, std::regex(R"(\bcc$)"), "c++");
  name = std::regex_replace(name, std::regex(R"(\bclang(?!\+))"), "clang++");
  return fs::path(given).replace_filename(name);
}

Words list_system_folders(const std::string& host_compiler, const fs::path& scratch) {
  const std::string log = scratch / "folders.txt";
  execute({host_compiler, "-xc++", "-E", "-Wp,-v", "/dev/null"}, {"", "", log});
  const std::string text = read_file(log);
  Words folders;
  for (const StringRef line : llvm::split(text, '\n')) {
    if (line.starts_with(" /")) folders.push_back(line.trim().str());
  }
  if (folders.empty()) {
    throw CompileError(fmt::format("'{}' does not compile C++:\n{}", host_compiler, text));
  }
  return folders;
}

bool is_host_option(const std::string& word) {
  unsigned missing_index = 0;
  unsigned missing_count = 0;
  return !clang::getDriverOptTable()
              .ParseArgs({word.c_str(), "value"}, missing_index, missing_count,
                         llvm::opt::Visibility(clang::options::ClangOption))
              .hasArg(clang::options::OPT_UNKNOWN);
}

std::string quote(const Words& words) {
  std::string line;
  llvm::raw_string_ostream stream(line);
  llvm::interleave(
      words, stream, [&](const std::string& word) { llvm::sys::printArg(stream, word, false); },
      " ");
  return line;
}

int execute(const Words& words) { return execute(words, {}); }

Scratch::Scratch() {
  llvm::SmallString<128> created;
  if (const std::error_code error =
          llvm::sys::fs::createUniqueDirectory("lanewise-nvcc", created)) {
    throw CompileError("cannot make a temporary folder: " + error.message());
  }
  path_ = created.c_str();
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace lanewise::nvcc
