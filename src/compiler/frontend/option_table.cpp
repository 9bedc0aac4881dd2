#include "frontend/option_table.h"

#include <llvm/ADT/StringRef.h>

#include "lanewise/error.h"
#include "support/nearest.h"

namespace lanewise::frontend {
namespace {

constexpr Rule rules[] = {
    {"define-macro", "D", Takes::glued, Action::define},
    {"undefine-macro", "U", Takes::glued, Action::undefine},
    {"include-path", "I", Takes::glued, Action::include_folder},
    {"system-include", "isystem", Takes::glued, Action::system_folder},
    {"pre-include", "include", Takes::separate, Action::include_file},
    {"std", "std", Takes::separate, Action::standard},
    {"use_fast_math", "use_fast_math", Takes::none, Action::fast_math},
    {"use-fast-math", "use-fast-math", Takes::none, Action::fast_math},
    {"fmad", "fmad", Takes::separate, Action::fmad},
    {"ftz", "ftz", Takes::separate, Action::ftz},
    {"prec-div", "prec-div", Takes::separate, Action::precise_division},
    {"prec-sqrt", "prec-sqrt", Takes::separate, Action::precise_square_root},
    {"maxrregcount", "maxrregcount", Takes::separate, Action::max_registers},
    {"optimize", "O", Takes::glued, Action::optimization},
    {"device-as-default-execution-space", "default-device", Takes::none, Action::device_by_default},
    {"disable-warnings", "w", Takes::none, Action::no_warnings},
    {"Werror", "Werror", Takes::separate, Action::warnings_as_errors},

    {"relocatable-device-code", "rdc", Takes::separate, Action::relocatable},
    {"device-c", "dc", Takes::none, Action::relocatable},
    {"extended-lambda", "extended-lambda", Takes::none, Action::always_on},
    {"expt-extended-lambda", "expt-extended-lambda", Takes::none, Action::always_on},
    {"expt-relaxed-constexpr", "expt-relaxed-constexpr", Takes::none, Action::always_on},
    {"device-int128", "device-int128", Takes::none, Action::always_on},

    {"library", "l", Takes::glued, Action::ignored},
    {"library-path", "L", Takes::glued, Action::ignored},
    {"m64", "m64", Takes::none, Action::ignored},
    {"gpu-architecture", "arch", Takes::separate, Action::architecture},
    {"gpu-code", "code", Takes::separate, Action::ignored},
    {"generate-code", "gencode", Takes::separate, Action::architecture},
    {"compiler-options", "Xcompiler", Takes::separate, Action::ignored},
    {"ptxas-options", "Xptxas", Takes::separate, Action::ignored},
    {"linker-options", "Xlinker", Takes::separate, Action::ignored},
    {"nvlink-options", "Xnvlink", Takes::separate, Action::ignored},
    {"Xcudafe", "Xcudafe", Takes::separate, Action::ignored},
    {"Xfatbin", "Xfatbin", Takes::separate, Action::ignored},
    {"compiler-bindir", "ccbin", Takes::separate, Action::ignored},
    {"cudart", "cudart", Takes::separate, Action::ignored},
    {"default-stream", "default-stream", Takes::separate, Action::ignored},
    {"diag-suppress", "diag-suppress", Takes::separate, Action::ignored},
    {"diag-warn", "diag-warn", Takes::separate, Action::ignored},
    {"diag-error", "diag-error", Takes::separate, Action::ignored},
    {"dopt", "dopt", Takes::separate, Action::ignored},
    {"Ofast-compile", "Ofc", Takes::separate, Action::ignored},
    {"split-compile", "split-compile", Takes::separate, Action::ignored},
    {"threads", "t", Takes::glued, Action::ignored},
    {"x", "x", Takes::separate, Action::ignored},
    {"generate-line-info", "lineinfo", Takes::none, Action::line_info},
    {"debug", "g", Takes::none, Action::ignored},
    {"device-debug", "G", Takes::none, Action::device_debug},
    {"device-w", "dw", Takes::none, Action::ignored},
    {"compile", "c", Takes::none, Action::ignored},
    {"ptx", "ptx", Takes::none, Action::ignored},
    {"cubin", "cubin", Takes::none, Action::ignored},
    {"shared", "shared", Takes::none, Action::ignored},
    {"verbose", "v", Takes::none, Action::ignored},
    {"minimal", "minimal", Takes::none, Action::ignored},
    {"no-cache", "no-cache", Takes::none, Action::ignored},
    {"restrict", "restrict", Takes::none, Action::ignored},
    {"dlink-time-opt", "dlto", Takes::none, Action::ignored},
    {"resource-usage", "res-usage", Takes::none, Action::ignored},
    {"source-in-ptx", "src-in-ptx", Takes::none, Action::ignored},
    {"Wall", "Wall", Takes::none, Action::ignored},
    {"Wextra", "Wextra", Takes::none, Action::ignored},
    {"Wno-deprecated-gpu-targets", "Wno-deprecated-gpu-targets", Takes::none, Action::ignored},
    {"Wno-deprecated-declarations", "Wno-deprecated-declarations", Takes::none, Action::ignored},
    {"extra-device-vectorization", "extra-device-vectorization", Takes::none, Action::ignored},
    {"allow-unsupported-compiler", "allow-unsupported-compiler", Takes::none, Action::ignored},
    {"forward-unknown-to-host-compiler", "forward-unknown-to-host-compiler", Takes::none,
     Action::ignored},

    {"output-file", "o", Takes::glued, Action::for_programs},
    {"output-directory", "odir", Takes::separate, Action::for_programs},
    {"options-file", "optf", Takes::separate, Action::for_programs},
    {"device-link", "dlink", Takes::none, Action::for_programs},
    {"lib", "lib", Takes::none, Action::for_programs},
    {"link", "link", Takes::none, Action::for_programs},
    {"preprocess", "E", Takes::none, Action::for_programs},
    {"fatbin", "fatbin", Takes::none, Action::for_programs},
    {"optix-ir", "optix-ir", Takes::none, Action::for_programs},
    {"cuda", "cuda", Takes::none, Action::for_programs},
    {"run", "run", Takes::none, Action::for_programs},
    {"run-args", "run-args", Takes::separate, Action::for_programs},
    {"generate-dependencies", "M", Takes::none, Action::for_programs},
    {"generate-nonsystem-dependencies", "MM", Takes::none, Action::for_programs},
    {"generate-dependencies-with-compile", "MD", Takes::none, Action::for_programs},
    {"generate-nonsystem-dependencies-with-compile", "MMD", Takes::none, Action::for_programs},
    {"dependency-output", "MF", Takes::separate, Action::for_programs},
    {"dependency-target-name", "MT", Takes::separate, Action::for_programs},
    {"generate-dependency-targets", "MP", Takes::none, Action::for_programs},
    {"archive-options", "Xarchive", Takes::separate, Action::for_programs},
    {"archiver-binary", "arbin", Takes::separate, Action::for_programs},
    {"version", "V", Takes::none, Action::for_programs},
    {"help", "h", Takes::none, Action::for_programs},
    {"dryrun", "dryrun", Takes::none, Action::for_programs},
    {"list-gpu-arch", "arch-ls", Takes::none, Action::for_programs},
    {"list-gpu-code", "code-ls", Takes::none, Action::for_programs},
    {"profile", "pg", Takes::none, Action::for_programs},
    {"no-exceptions", "noeh", Takes::none, Action::for_programs},
    {"cudadevrt", "cudadevrt", Takes::separate, Action::for_programs},
    {"machine", "m", Takes::separate, Action::for_programs},
    {"keep", "keep", Takes::none, Action::for_programs},
    {"keep-dir", "keep-dir", Takes::separate, Action::for_programs},
    {"save-temps", "save-temps", Takes::none, Action::for_programs},
    {"objdir-as-tempdir", "objtemp", Takes::none, Action::for_programs},
    {"no-device-link", "nodlink", Takes::none, Action::for_programs},
    {"forward-unknown-to-host-linker", "forward-unknown-to-host-linker", Takes::none,
     Action::for_programs},
    {"forward-unknown-opts", "forward-unknown-opts", Takes::none, Action::for_programs},
    {"compress-mode", "compress-mode", Takes::separate, Action::for_programs},
    {"no-compress", "no-compress", Takes::none, Action::for_programs},
    {"display-error-number", "err-no", Takes::none, Action::for_programs},
    {"no-display-error-number", "no-err-no", Takes::none, Action::for_programs},
    {"Wreorder", "Wreorder", Takes::none, Action::for_programs},
    {"Wdefault-stream-launch", "Wdefault-stream-launch", Takes::none, Action::for_programs},
    {"Wmissing-launch-bounds", "Wmissing-launch-bounds", Takes::none, Action::for_programs},
    {"Wext-lambda-captures-this", "Wext-lambda-captures-this", Takes::none, Action::for_programs},
    {"static-global-template-stub", "static-global-template-stub", Takes::separate,
     Action::for_programs},
    {"device-entity-has-hidden-visibility", "device-entity-has-hidden-visibility", Takes::separate,
     Action::for_programs},
    {"no-host-device-move-forward", "nohdmoveforward", Takes::none, Action::for_programs},
    {"no-host-device-initializer-list", "nohdinitlist", Takes::none, Action::for_programs},
    {"keep-device-functions", "keep-device-functions", Takes::none, Action::for_programs},
    {"time", "time", Takes::separate, Action::for_programs},
    {"lto", "lto", Takes::none, Action::for_programs},
    {"frandom-seed", "frandom-seed", Takes::separate, Action::for_programs},
    {"ftemplate-backtrace-limit", "ftemplate-backtrace-limit", Takes::separate,
     Action::for_programs},
    {"ftemplate-depth", "ftemplate-depth", Takes::separate, Action::for_programs},
};

Option recognize(const std::string& word) {
  llvm::StringRef text = word;
  if (!text.consume_front("-")) return {nullptr, std::nullopt, word};
  const bool is_long = text.consume_front("-");
  const std::size_t end = text.find_first_of("= ");
  const std::string_view name = text.take_front(end);
  for (const Rule& rule : rules) {
    if (name != rule.long_name && name != rule.short_name) continue;
    if (end == llvm::StringRef::npos) return {&rule, std::nullopt, word};
    if (rule.value == Takes::none) throw CompileError(fmt::format("'{}' takes no value", word));
    return {&rule, text.drop_front(end + 1).str(), word};
  }
  for (const Rule& rule : rules) {
    if (!is_long && rule.value == Takes::glued && text.consume_front(rule.short_name)) {
      return {&rule, text.str(), word};
    }
  }
  return {nullptr, std::nullopt, word};
}

}  // namespace

std::vector<Option> recognize_options(std::span<const std::string> words) {
  std::vector<Option> given;
  for (auto word = words.begin(); word != words.end(); ++word) {
    Option option = recognize(*word);
    if (option.rule && option.rule->value != Takes::none && !option.value) {
      if (++word == words.end()) throw_bad_value(option, "a value");
      option.value = *word;
      option.spelling += " " + *word;
    }
    given.push_back(std::move(option));
  }
  return given;
}

void throw_unknown(const Option& option) {
  const std::string& word = option.spelling;
  std::vector<std::string> names;
  for (const Rule& rule : rules) {
    names.push_back(fmt::format("--{}", rule.long_name));
    names.push_back(fmt::format("-{}", rule.short_name));
  }
  throw CompileError(
      fmt::format("unknown compiler option '{}'{}", word,
                  option.rule ? "" : suggest_nearest(word.substr(0, word.find('=')), names)));
}

void throw_bad_value(const Option& option, std::string_view expected) {
  throw CompileError(fmt::format("compiler option '{}' needs {}", option.spelling, expected));
}

}  // namespace lanewise::frontend
