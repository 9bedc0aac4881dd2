#pragma once

// How nvcc's options are spelled.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace lanewise::frontend {

// What an option means to a source that is compiled at run time.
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
  line_info,
  device_debug,
  optimization,
  device_by_default,
  architecture,
  no_warnings,
  warnings_as_errors,
  always_on,
  relocatable,
  ignored,
  for_programs,  // only our nvcc knows it
};

// An option's value follows '=' or is the next word; a glued one may also follow the short name.
enum class Takes { none, separate, glued };

struct Rule {
  std::string_view long_name;
  std::string_view short_name;
  Takes value;
  Action action;
};

struct Option {
  const Rule* rule;  // null for a file, or an option that nvcc lacks
  std::optional<std::string> value;
  std::string spelling;
};

// These throw a CompileError.
std::vector<Option> recognize_options(std::span<const std::string> words);
[[noreturn]] void throw_unknown(const Option& option);
[[noreturn]] void throw_bad_value(const Option& option, std::string_view expected);

}  // namespace lanewise::frontend
