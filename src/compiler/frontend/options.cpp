#include "frontend/options.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>

#include <algorithm>

#include "lanewise/error.h"
#include "support/nearest.h"

namespace lanewise::frontend {
namespace {

enum class Action {
  define,
  undefine,
  include_folder,
  system_folder,
  include_file,
  standard,
  fast_math,
  fmad,
  ftz,
  precise_division,
  precise_square_root,
  max_registers,
  optimization,
  device_by_default,
  architecture,
  no_warnings,
  warnings_as_errors,
  always_on,
  ignored,
};

// An option's value follows '=' or is the next word; a glued one may also follow the short name.
enum class Value { none, separate, glued };

struct Rule {
  std::string_view long_name;
  std::string_view short_name;
  Value value;
  Action action;
};

constexpr Rule rules[] = {
    {"define-macro", "D", Value::glued, Action::define},
    {"undefine-macro", "U", Value::glued, Action::undefine},
    {"include-path", "I", Value::glued, Action::include_folder},
    {"system-include", "isystem", Value::glued, Action::system_folder},
    {"pre-include", "include", Value::separate, Action::include_file},
    {"std", "std", Value::separate, Action::standard},
    {"use_fast_math", "use_fast_math", Value::none, Action::fast_math},
    {"use-fast-math", "use-fast-math", Value::none, Action::fast_math},
    {"fmad", "fmad", Value::separate, Action::fmad},
    {"ftz", "ftz", Value::separate, Action::ftz},
    {"prec-div", "prec-div", Value::separate, Action::precise_division},
    {"prec-sqrt", "prec-sqrt", Value::separate, Action::precise_square_root},
    {"maxrregcount", "maxrregcount", Value::separate, Action::max_registers},
    {"optimize", "O", Value::glued, Action::optimization},
    {"device-as-default-execution-space", "default-device", Value::none, Action::device_by_default},
    {"disable-warnings", "w", Value::none, Action::no_warnings},
    {"Werror", "Werror", Value::separate, Action::warnings_as_errors},

    {"relocatable-device-code", "rdc", Value::separate, Action::always_on},
    {"device-c", "dc", Value::none, Action::always_on},
    {"extended-lambda", "extended-lambda", Value::none, Action::always_on},
    {"expt-extended-lambda", "expt-extended-lambda", Value::none, Action::always_on},
    {"expt-relaxed-constexpr", "expt-relaxed-constexpr", Value::none, Action::always_on},
    {"device-int128", "device-int128", Value::none, Action::always_on},

    {"library", "l", Value::glued, Action::ignored},
    {"library-path", "L", Value::glued, Action::ignored},
    {"m64", "m64", Value::none, Action::ignored},
    {"gpu-architecture", "arch", Value::separate, Action::architecture},
    {"gpu-code", "code", Value::separate, Action::ignored},
    {"generate-code", "gencode", Value::separate, Action::architecture},
    {"compiler-options", "Xcompiler", Value::separate, Action::ignored},
    {"ptxas-options", "Xptxas", Value::separate, Action::ignored},
    {"linker-options", "Xlinker", Value::separate, Action::ignored},
    {"nvlink-options", "Xnvlink", Value::separate, Action::ignored},
    {"Xcudafe", "Xcudafe", Value::separate, Action::ignored},
    {"Xfatbin", "Xfatbin", Value::separate, Action::ignored},
    {"compiler-bindir", "ccbin", Value::separate, Action::ignored},
    {"cudart", "cudart", Value::separate, Action::ignored},
    {"default-stream", "default-stream", Value::separate, Action::ignored},
    {"diag-suppress", "diag-suppress", Value::separate, Action::ignored},
    {"diag-warn", "diag-warn", Value::separate, Action::ignored},
    {"diag-error", "diag-error", Value::separate, Action::ignored},
    {"dopt", "dopt", Value::separate, Action::ignored},
    {"Ofast-compile", "Ofc", Value::separate, Action::ignored},
    {"split-compile", "split-compile", Value::separate, Action::ignored},
    {"threads", "t", Value::separate, Action::ignored},
    {"x", "x", Value::separate, Action::ignored},
    {"generate-line-info", "lineinfo", Value::none, Action::ignored},
    {"debug", "g", Value::none, Action::ignored},
    {"device-debug", "G", Value::none, Action::ignored},
    {"device-w", "dw", Value::none, Action::ignored},
    {"compile", "c", Value::none, Action::ignored},
    {"ptx", "ptx", Value::none, Action::ignored},
    {"cubin", "cubin", Value::none, Action::ignored},
    {"shared", "shared", Value::none, Action::ignored},
    {"verbose", "v", Value::none, Action::ignored},
    {"minimal", "minimal", Value::none, Action::ignored},
    {"no-cache", "no-cache", Value::none, Action::ignored},
    {"restrict", "restrict", Value::none, Action::ignored},
    {"dlink-time-opt", "dlto", Value::none, Action::ignored},
    {"resource-usage", "res-usage", Value::none, Action::ignored},
    {"source-in-ptx", "src-in-ptx", Value::none, Action::ignored},
    {"Wall", "Wall", Value::none, Action::ignored},
    {"Wextra", "Wextra", Value::none, Action::ignored},
    {"Wno-deprecated-gpu-targets", "Wno-deprecated-gpu-targets", Value::none, Action::ignored},
    {"Wno-deprecated-declarations", "Wno-deprecated-declarations", Value::none, Action::ignored},
    {"extra-device-vectorization", "extra-device-vectorization", Value::none, Action::ignored},
    {"allow-unsupported-compiler", "allow-unsupported-compiler", Value::none, Action::ignored},
    {"forward-unknown-to-host-compiler", "forward-unknown-to-host-compiler", Value::none,
     Action::ignored},
};

struct Option {
  const Rule* rule;
  std::optional<std::string> value;
  std::string spelling;
};

[[noreturn]] void throw_unknown(const std::string& word) {
  std::vector<std::string> names;
  for (const Rule& rule : rules) {
    names.push_back(fmt::format("--{}", rule.long_name));
    names.push_back(fmt::format("-{}", rule.short_name));
  }
  throw CompileError(fmt::format("unknown compiler option '{}'{}", word,
                                 suggest_nearest(word.substr(0, word.find('=')), names)));
}

Option recognize(const std::string& word) {
  llvm::StringRef text = word;
  if (!text.consume_front("-")) throw_unknown(word);
  const bool is_long = text.consume_front("-");
  const std::size_t end = text.find_first_of("= ");
  const std::string_view name = text.take_front(end);
  for (const Rule& rule : rules) {
    if (name != rule.long_name && name != rule.short_name) continue;
    if (end == llvm::StringRef::npos) return {&rule, std::nullopt, word};
    if (rule.value == Value::none) throw CompileError(fmt::format("'{}' takes no value", word));
    return {&rule, text.drop_front(end + 1).str(), word};
  }
  for (const Rule& rule : rules) {
    if (!is_long && rule.value == Value::glued && text.consume_front(rule.short_name)) {
      return {&rule, text.str(), word};
    }
  }
  throw_unknown(word);
}

[[noreturn]] void throw_bad_value(const Option& option, std::string_view expected) {
  throw CompileError(fmt::format("compiler option '{}' needs {}", option.spelling, expected));
}

bool boolean_value(const Option& option) {
  if (option.value != "true" && option.value != "false") throw_bad_value(option, "true or false");
  return option.value == "true";
}

int count_value(const Option& option) {
  int count = 0;
  if (!llvm::to_integer(*option.value, count, 10) || count < 0) throw_bad_value(option, "a number");
  return count;
}

void set_standard(const Option& option, Options& options) {
  llvm::StringRef year = *option.value;
  const bool is_cpp = year.consume_front("c++") || year.consume_front("gnu++");
  if (!is_cpp || !llvm::is_contained({"03", "11", "14", "17", "20"}, year)) {
    throw_bad_value(option, "c++03, c++11, c++14, c++17 or c++20");
  }
  options.standard = year == "20" ? 20 : 17;
  if (year < "17") options.notes += fmt::format("note: '{}' compiles as C++17\n", option.spelling);
}

// Host compilers take more spellings, such as -O9 and -Ofast, which all ask for speed.
OptimizationLevel level_value(const Option& option) {
  using enum OptimizationLevel;
  return llvm::StringSwitch<OptimizationLevel>(*option.value)
      .Case("0", o0)
      .Case("1", o1)
      .Case("2", o2)
      .Cases({"s", "z"}, size)
      .Default(o3);
}

// As with nvcc, --use_fast_math sets defaults that the finer options override in any order.
void apply_fast_math(Options& options) {
  options.fast_math = options.flush_denormals = true;
  options.precise_division = options.precise_square_root = false;
  options.clang_arguments.emplace_back("-D__USE_FAST_MATH__");
}

// NVIDIA's headers would shadow ours, and work only with NVIDIA's compiler.
bool names_toolkit_folder(const Option& option, Disk& disk) {
  const Action action = option.rule->action;
  return (action == Action::include_folder || action == Action::system_folder) &&
         (disk.status(*option.value + "/cuda_fp16.hpp") ||
          (option.value->ends_with("/cccl") && disk.status(*option.value + "/../cuda_fp16.hpp")));
}

// Notes the 90 of "sm_90a" or "arch=compute_90a,code=sm_90a".
bool add_specific_architecture(llvm::StringRef text, Options& options) {
  text = text.split('_').second;
  int capability = 0;
  if (text.consumeInteger(10, capability) || !text.starts_with("a")) return false;
  options.specific_architectures.insert(capability);
  return true;
}

void note_ignored(const Option& option, Options& options) {
  options.notes += fmt::format("note: option '{}' is ignored\n", option.spelling);
}

void apply(const Option& option, Options& options) {
  const auto pass_on = [&](const char* flag) {
    options.clang_arguments.insert(options.clang_arguments.end(), {flag, *option.value});
  };
  switch (option.rule->action) {
    case Action::define:
      return pass_on("-D");
    case Action::undefine:
      return pass_on("-U");
    case Action::include_folder:
      return pass_on("-I");
    case Action::system_folder:
      return pass_on("-isystem");
    case Action::include_file:
      return pass_on("-include");
    case Action::standard:
      return set_standard(option, options);

    case Action::fmad:
      options.contract = boolean_value(option);
      return;
    case Action::ftz:
      options.flush_denormals = boolean_value(option);
      return;
    case Action::precise_division:
      options.precise_division = boolean_value(option);
      return;
    case Action::precise_square_root:
      options.precise_square_root = boolean_value(option);
      return;
    case Action::max_registers:
      options.max_registers = count_value(option);
      return;
    case Action::optimization:
      options.optimization = level_value(option);
      return;
    case Action::device_by_default:
      options.device_by_default = true;
      return;
    case Action::no_warnings:
      return options.clang_arguments.push_back("-w");
    case Action::fast_math:
    case Action::always_on:
      return;
    case Action::architecture:
      if (add_specific_architecture(*option.value, options)) return;
      return note_ignored(option, options);
    case Action::warnings_as_errors:
      if (option.value == "all-warnings") return options.clang_arguments.push_back("-Werror");
      [[fallthrough]];
    case Action::ignored:
      note_ignored(option, options);
  }
}

}  // namespace

Options parse_options(std::span<const std::string> words, llvm::IntrusiveRefCntPtr<Disk> disk) {
  std::vector<Option> given;
  for (auto word = words.begin(); word != words.end(); ++word) {
    Option option = recognize(*word);
    if (option.rule->value != Value::none && !option.value) {
      if (++word == words.end()) throw_bad_value(option, "a value");
      option.value = *word;
      option.spelling += " " + *word;
    }
    given.push_back(std::move(option));
  }
  Options options{.disk = std::move(disk)};
  if (std::ranges::count(given, Action::fast_math,
                         [](auto& option) { return option.rule->action; })) {
    apply_fast_math(options);
  }
  for (const Option& option : given) {
    if (names_toolkit_folder(option, *options.disk)) {
      options.notes += fmt::format("note: option '{}' is ignored: CUDA's headers are built in\n",
                                   option.spelling);
    } else {
      apply(option, options);
    }
  }
  return options;
}

}  // namespace lanewise::frontend
