#include "cuda/nvrtc/nvrtc_options.h"

#include <fmt/format.h>

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "cuda/driver/toolkit.h"

namespace lanewise::cuda {
namespace {

namespace fs = std::filesystem;

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

// An option's name without its dashes, and its value if it has one.
struct Option {
  std::string name, value;
};

Option next_option(const std::vector<std::string>& words, std::size_t& index) {
  const std::string& word = words[index++];
  Option option;
  if (word.size() > 2 && word[0] == '-' && std::string_view("DUIOLl").find(word[1]) != word.npos &&
      word != "-lineinfo") {
    return {word.substr(1, 1), word.substr(word[2] == '=' ? 3 : 2)};
  }
  const std::size_t start = std::min(word.find_first_not_of('-'), word.size());
  const std::size_t equals = word.find('=', start);
  option.name = word.substr(start, equals - start);
  if (equals != word.npos) {
    option.value = word.substr(equals + 1);
  } else if (index < words.size() &&
             (!words[index].starts_with('-') || option.name.starts_with('X') ||
              option.name.ends_with("-options"))) {
    option.value = words[index++];
  }
  return option;
}

// The program is one translation unit, compiled for the GPU at hand.
bool is_ignored(std::string_view name) {
  return is_one_of(name, {"O",
                          "optimize",
                          "L",
                          "l",
                          "g",
                          "c",
                          "m64",
                          "Xcompiler",
                          "Xlinker",
                          "compiler-options",
                          "ccbin",
                          "arch",
                          "gpu-architecture",
                          "gencode",
                          "generate-code",
                          "code",
                          "rdc",
                          "dc",
                          "relocatable-device-code",
                          "extended-lambda",
                          "expt-extended-lambda",
                          "expt-relaxed-constexpr"});
}

std::string respell(const Option& option, const fs::path& directory) {
  const auto& [name, value] = option;
  if (is_one_of(name, {"I", "include-path", "isystem"})) return "-I" + (directory / value).string();
  if (is_one_of(name, {"include", "pre-include"})) return "--pre-include=" + value;
  if (is_one_of(name, {"D", "U", "G", "w"})) return "-" + name + value;
  const bool is_short = is_one_of(name, {"lineinfo", "Xptxas", "default-device"});
  return fmt::format("{}{}{}{}", is_short ? "-" : "--", name, value.empty() ? "" : "=", value);
}

}  // namespace

NvrtcOptions nvrtc_options(const protocol::ParseRequest& request) {
  const fs::path directory = request.directory;
  NvrtcOptions result{.flags = {fmt::format("-arch=sm_{}", request.compute_capability)}};
  const auto include = [&](const fs::path& path) { result.flags.push_back("-I" + path.string()); };
  for (const protocol::Source& source : request.sources) {
    include((directory / source.path).parent_path());
  }
  for (std::size_t index = 0; index < request.options.size();) {
    const std::string& word = request.options[index];
    const Option option = next_option(request.options, index);
    if (option.name == "arch" &&
        option.value == fmt::format("sm_{}a", request.compute_capability)) {
      result.flags.front() += 'a';
    } else if (is_ignored(option.name)) {
      result.notes += fmt::format("note: {} is ignored\n", word);
    } else {
      result.flags.push_back(respell(option, directory));
    }
  }
  if (const fs::path headers = find_toolkit_headers(); !headers.empty()) {
    include(headers);
    include(headers / "cccl");
  }
  return result;
}

}  // namespace lanewise::cuda
