#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "commands/commands.h"
#include "lanewise/error.h"
#include "support/files.h"

namespace lanewise::cli {
namespace {

// Only the compiler knows which options take a value, as in "-I folder". So the sources are the
// words that end in ".cu", or else the first word that is no option.
std::vector<std::filesystem::path> take_sources(std::vector<std::string>& words) {
  auto is_plain = [](const std::string& word) { return !word.starts_with('-'); };
  auto is_cuda = [&](const std::string& word) { return is_plain(word) && word.ends_with(".cu"); };
  std::vector<std::filesystem::path> sources;
  std::ranges::copy_if(words, std::back_inserter(sources), is_cuda);
  if (std::erase_if(words, is_cuda) > 0) return sources;

  const auto first = std::ranges::find_if(words, is_plain);
  if (first == words.end()) throw UsageError("compile needs a source file");
  sources.emplace_back(*first);
  words.erase(first);
  return sources;
}

std::string declaration(const Signature& signature) {
  std::vector<std::string> parameters;
  parameters.reserve(signature.parameters.size());
  for (const Field& parameter : signature.parameters) {
    const std::string& type = parameter.type.name;
    const bool needs_space = !parameter.name.empty() && !type.ends_with('*');
    parameters.push_back(type + (needs_space ? " " : "") + parameter.name);
  }
  return fmt::format("{}({})", signature.name, fmt::join(parameters, ", "));
}

// Code depends on the block's shape, and with no job there is none to go by.
Dim3 typical_block(const Signature& signature) {
  constexpr int typical = 256;
  const int limit = signature.max_threads_per_block;
  return limit > 0 ? std::min(limit, typical) : typical;
}

}  // namespace

Status compile(const CompileCommandOptions& options) {
  std::vector<std::string> flags = options.words;
  const std::vector<std::filesystem::path> sources = take_sources(flags);
  for (const std::filesystem::path& source : sources) open_for_reading(source);

  const Program program = options.target.compile(sources, {.flags = flags});
  const std::vector<Signature> signatures = program.kernels();
  if (signatures.empty()) fmt::print("no kernels; a template is listed once it is instantiated\n");
  std::map<std::string, int> namesakes;
  for (const Signature& signature : signatures) {
    const Kernel kernel =
        program.kernel(fmt::format("{}#{}", signature.name, ++namesakes[signature.name]));
    const CodeInfo& code = kernel.compile(typical_block(signature));
    fmt::print("{}\n  engine: {}", declaration(signature), engine_name(code.engine));
    if (!code.reason.empty()) fmt::print(" ({})", code.reason);
    fmt::print("\n");
    if (code.static_shared_bytes > 0) {
      fmt::print("  shared memory: {} bytes\n", code.static_shared_bytes);
    }
  }
  return Status::success;
}

}  // namespace lanewise::cli
