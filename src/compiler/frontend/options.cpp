#include "frontend/options.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>

#include <algorithm>

#include "lanewise/error.h"
#include "protocol/embedded.h"

namespace lanewise::frontend {
namespace {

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
    case Action::device_debug:
      options.device_debug = true;
      [[fallthrough]];
    case Action::line_info:
      options.line_info = true;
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
      if (const std::optional<Architecture> named = read_architecture(*option.value)) {
        options.capability = named->capability;
        if (named->is_specific) {
          options.specific_architectures.insert(named->capability);
          return;
        }
      }
      return note_ignored(option, options);
    case Action::relocatable:
      options.is_relocatable = !option.value || boolean_value(option);
      return;
    case Action::warnings_as_errors:
      if (option.value == "all-warnings") return options.clang_arguments.push_back("-Werror");
      [[fallthrough]];
    case Action::ignored:
      return note_ignored(option, options);
    case Action::for_programs:
      throw_unknown(option);
  }
}

}  // namespace

std::optional<Architecture> read_architecture(llvm::StringRef text) {
  if (text.contains("arch=")) text = text.split("arch=").second;
  text = text.split('_').second;
  int capability = 0;
  if (text.consumeInteger(10, capability) || capability < 10 || capability > 999) return {};
  if (capability < protocol::known_capabilities.front()) capability = protocol::cpu_capability;
  return Architecture{capability, text.starts_with("a")};
}

Options parse_options(std::span<const std::string> words, llvm::IntrusiveRefCntPtr<Disk> disk) {
  const std::vector<Option> given = recognize_options(words);
  for (const Option& option : given) {
    if (!option.rule) throw_unknown(option);
  }
  return apply_options(given, std::move(disk));
}

Options apply_options(std::span<const Option> given, llvm::IntrusiveRefCntPtr<Disk> disk) {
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
