#include "cuda/nvrtc/nvrtc.h"

#include <fmt/format.h>

#include <memory>
#include <sstream>
#include <utility>
#include <vector>

#include "cuda/driver/toolkit.h"
#include "cuda/nvrtc/nvrtc_options.h"
#include "cuda/run/assembler.h"
#include "support/compile_count.h"
#include "support/shared_library.h"
#include "support/text.h"

namespace lanewise::cuda {
namespace {

using ProgramHandle = struct OpaqueProgram*;
using Strings = const char* const*;

// Each function returns zero for success.
struct Nvrtc {
  using GetSize = int (*)(ProgramHandle, std::size_t*);
  using GetText = int (*)(ProgramHandle, char*);

  const SharedLibrary library;

  int (*version)(int* major, int* minor) = library["nvrtcVersion"];
  const char* (*error_text)(int) = library["nvrtcGetErrorString"];
  int (*create)(ProgramHandle*, const char* source, const char* name, int, Strings headers,
                Strings names) = library["nvrtcCreateProgram"];
  int (*destroy)(ProgramHandle*) = library["nvrtcDestroyProgram"];
  int (*add_name)(ProgramHandle, const char*) = library["nvrtcAddNameExpression"];
  int (*compile)(ProgramHandle, int, Strings options) = library["nvrtcCompileProgram"];
  int (*lowered_name)(ProgramHandle, const char*, const char**) = library["nvrtcGetLoweredName"];
  GetSize log_size = library["nvrtcGetProgramLogSize"];
  GetText log = library["nvrtcGetProgramLog"];
  GetSize ptx_size = library["nvrtcGetPTXSize"];
  GetText ptx = library["nvrtcGetPTX"];
  GetSize cubin_size = library["nvrtcGetCUBINSize"];
  GetText cubin = library["nvrtcGetCUBIN"];

  std::pair<int, int> release() const {
    std::pair<int, int> numbers;
    version(&numbers.first, &numbers.second);
    return numbers;
  }
};

Nvrtc load_nvrtc() {
  const std::filesystem::path path = find_toolkit_library("nvrtc");
  if (path.empty()) {
    throw UsageError("NVRTC is not installed: set CUDA_HOME to a CUDA toolkit, 12 or later");
  }
  Nvrtc nvrtc{SharedLibrary(path)};
  // NVRTC opens this by name alone, which fails unless its folder is on the loader's path.
  const auto [major, minor] = nvrtc.release();
  const auto builtins = fmt::format("libnvrtc-builtins.so.{}.{}", major, minor);
  dlopen((path.parent_path() / builtins).c_str(), RTLD_NOW);
  return nvrtc;
}

std::string string_literal(std::string_view path) {
  std::string text = "\"";
  for (const char letter : path) {
    if (letter == '"' || letter == '\\') text += '\\';
    text += letter == '\n' || letter == '\r' ? ' ' : letter;
  }
  return text + '"';
}

std::string translation_unit(const std::vector<protocol::Source>& sources) {
  // nvcc defines these two and NVRTC does not.
  std::string unit =
      "#define INFINITY __int_as_float(0x7f800000)\n#define NAN __int_as_float(0x7fffffff)\n";
  for (const auto& [path, text] : sources) {
    unit += fmt::format("#line 1 {}\n{}\n\n", string_literal(path), without_byte_order_mark(text));
  }
  return unit;
}

ProgramHandle create_program(const Nvrtc& nvrtc, const protocol::ParseRequest& request) {
  std::vector<const char*> names, texts;
  for (const auto& [name, text] : request.headers) {
    names.push_back(name.c_str());
    texts.push_back(text.c_str());
  }
  ProgramHandle program = nullptr;
  const int error = nvrtc.create(&program, translation_unit(request.sources).c_str(), "program.cu",
                                 static_cast<int>(names.size()), texts.data(), names.data());
  if (error != 0) throw CompileError(nvrtc.error_text(error));
  return program;
}

std::string up_to_null(const std::string& text) { return text.substr(0, text.find('\0')); }

std::string without_statistics(const std::string& log) {
  std::istringstream lines(log);
  std::string kept;
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("ptxas info") && line.find("bytes stack frame") == line.npos)
      kept += line + '\n';
  }
  return kept;
}

}  // namespace

NvrtcOutput run_nvrtc(const protocol::ParseRequest& request) {
  static const Nvrtc nvrtc = load_nvrtc();
  NvrtcOptions options = nvrtc_options(request);
  // Its own cache loads the driver, which breaks forked children.
  if (nvrtc.release() >= std::pair(12, 9)) options.flags.emplace_back("--no-cache");
  // The log then has the resources of each kernel.
  options.flags.emplace_back("-Xptxas=-v");
  std::vector<const char*> flags;
  flags.reserve(options.flags.size());
  for (const std::string& flag : options.flags) flags.push_back(flag.c_str());

  ProgramHandle program = create_program(nvrtc, request);
  const std::unique_ptr<ProgramHandle, decltype(nvrtc.destroy)> owner(&program, nvrtc.destroy);
  for (const std::string& name : request.name_expressions) nvrtc.add_name(program, name.c_str());
  ++compiler_runs;
  const int error = nvrtc.compile(program, static_cast<int>(flags.size()), flags.data());
  const std::string log = up_to_null(read(program, nvrtc.log_size, nvrtc.log));
  if (error != 0) throw CompileError(log.empty() ? nvrtc.error_text(error) : log);

  NvrtcOutput output{.ptx = up_to_null(read(program, nvrtc.ptx_size, nvrtc.ptx)),
                     .cubin = read(program, nvrtc.cubin_size, nvrtc.cubin),
                     .notes = options.notes + without_statistics(log),
                     .resources = read_resources(log)};
  for (const std::string& name : request.name_expressions) {
    const char* symbol = nullptr;
    if (nvrtc.lowered_name(program, name.c_str(), &symbol) == 0) {
      output.symbols_by_expression[name] = symbol;
    }
  }
  return output;
}

}  // namespace lanewise::cuda
