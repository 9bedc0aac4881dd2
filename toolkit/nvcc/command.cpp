#include "nvcc/command.h"

#include <fmt/ranges.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/StringSaver.h>

#include "lanewise/error.h"
#include "nvcc/system.h"
#include "support/read_file.h"
#include "support/settings.h"
#include "support/text.h"

namespace lanewise::nvcc {
namespace {

namespace fs = std::filesystem;
using frontend::Action;
using frontend::Option;
using llvm::StringRef;

// Build systems know nvcc by the first line and the last.
constexpr const char* version_text =
    "nvcc: NVIDIA (R) Cuda compiler driver, as Lanewise imitates it\n"
    "This is Lanewise " LANEWISE_VERSION
    ", which is not NVIDIA's. Its programs run on a CPU or a GPU.\n"
    "Cuda compilation tools, release 13.0, V13.0.0\n";
constexpr const char* help_text =
    "usage: nvcc [OPTION]... FILE...\n\n"
    "Compiles and links CUDA programs for a CPU or a GPU, and takes the options of NVIDIA's nvcc.\n"
    "The most common are:\n\n"
    "  -o FILE             Name the output\n"
    "  -c, -dc             Only compile; with -dc, to relocatable device code\n"
    "  -rdc=true           Let device code call other files' functions, and launch kernels\n"
    "  -I, -D, -L, -l      As for a C++ compiler, and so are -O2, -g and -std=c++20\n"
    "  -G, -lineinfo       Debug kernels in gdb; or only keep their line numbers\n"
    "  -arch=sm_N          Set __CUDA_ARCH__\n"
    "  --use_fast_math     Allow approximate arithmetic\n"
    "  -Xcompiler OPTIONS  Pass options for the host's code\n\n"
    "LANEWISE_DEVICE=cpu or cuda chooses the device when the program runs.\n";
constexpr int most_nested_files = 16;

Words split_like_a_shell(StringRef text) {
  llvm::BumpPtrAllocator memory;
  llvm::StringSaver saver(memory);
  llvm::SmallVector<const char*> words;
  text.consume_front(byte_order_mark);
  llvm::cl::TokenizeGNUCommandLine(text, saver, words);
  return {words.begin(), words.end()};
}

// nvcc's lists have commas between their items. One in quotes or brackets, after a backslash, or
// before what `starts_item` refuses, is part of an item.
Words split_list(StringRef text, llvm::function_ref<bool(StringRef, StringRef)> starts_item) {
  Words items(1);
  bool is_quoted = false;
  int depth = 0;
  for (; !text.empty(); text = text.drop_front()) {
    is_quoted ^= text.front() == '"';
    depth += StringRef("(<[{").contains(text.front()) - StringRef(")>]}").contains(text.front());
    if (text.starts_with("\\,")) {
      text = text.drop_front();
    } else if (text.front() == ',' && !is_quoted && depth <= 0 &&
               starts_item(items.back(), text.drop_front())) {
      items.emplace_back();
      continue;
    }
    items.back() += text.front();
  }
  return items;
}

Words split_paths(const std::string& text) {
  std::error_code unreadable;
  if (fs::exists(text, unreadable)) return {text};
  return split_list(text, [](StringRef, StringRef) { return true; });
}

Words split_macros(StringRef text) {
  return split_list(text, [](StringRef, StringRef rest) {
    return !rest.empty() && (llvm::isAlpha(rest.front()) || rest.front() == '_');
  });
}

// The options for another tool, which nvcc would hand to a shell.
Words split_options(StringRef text) {
  Words options;
  for (const std::string& item : split_list(text, [](StringRef item, StringRef) {
         return !item.rsplit(' ').second.starts_with("-Wl,") && !item.starts_with("-Wl");
       })) {
    llvm::append_range(options, split_like_a_shell(item));
  }
  return options;
}

std::vector<Option> expand_files(const Words& words, int depth = 0) {
  if (depth > most_nested_files) throw CompileError("the files of options include each other");
  std::vector<Option> options;
  for (Option& option : frontend::recognize_options(words)) {
    Words files;
    if (option.rule && option.rule->short_name == "optf") files = split_paths(*option.value);
    if (option.spelling.starts_with('@')) files = {option.spelling.substr(1)};
    for (const std::string& file : files) {
      llvm::append_range(options, expand_files(split_like_a_shell(read_file(file)), depth + 1));
    }
    if (files.empty()) options.push_back(std::move(option));
  }
  return options;
}

Language language_of(const fs::path& file) {
  const std::string suffix = file.extension();
  if (suffix == ".cu") return Language::cuda;
  if (suffix == ".c") return Language::c;
  return llvm::is_contained({".cpp", ".cc", ".cxx", ".c++", ".C"}, suffix) ? Language::cpp
                                                                           : Language::other;
}

bool is_for_the_linker(const fs::path& file) {
  return llvm::is_contained({".o", ".obj", ".a", ".lib", ".lo"}, file.extension().string()) ||
         StringRef(file.filename().native()).contains(".so");
}

class Reader {
 public:
  Command read(const Words& words) && {
    for (const Option& option : expand_files(words)) {
      if (option.rule) {
        apply(option);
      } else if (option.spelling.starts_with('-')) {
        pass_on(option);
      } else if (!option.spelling.empty()) {
        command_.inputs.push_back({option.spelling, language_of(option.spelling)});
      }
    }
    for (Input& input : command_.inputs) {
      if (language_ && input.is_file && !is_for_the_linker(input.word)) input.language = *language_;
    }
    if (!forwards_unknown_) {
      for (const Option& option : unknown_) frontend::throw_unknown(option);
    }
    if (command_.suffix != ".o" &&
        llvm::is_contained({Phase::link, Phase::compile}, command_.phase)) {
      command_.phase = Phase::module;
    }
    command_.code = frontend::apply_options(code_options_, nullptr);
    std::set<int>& architectures = command_.architectures;
    command_.names_only_newer = !architectures.empty() && *architectures.begin() > cpu_capability;
    if (architectures.empty() || command_.names_only_newer) architectures.insert(cpu_capability);
    return std::move(command_);
  }

 private:
  void add_to_link(std::string word) {
    command_.inputs.push_back({.word = std::move(word), .is_file = false});
  }

  void add_host_option(const std::string& word) {
    const StringRef text = word;
    if (text.starts_with("-Wl,") || text.starts_with("-l")) return add_to_link(word);
    command_.host_options.push_back(word);
  }

  void pass_on(const Option& option) {
    if (!is_host_option(option.spelling)) unknown_.push_back(option);
    add_host_option(option.spelling);
  }

  void add_each(const char* flag, const Words& values) {
    for (const std::string& value : values) {
      command_.preprocessing.insert(command_.preprocessing.end(), {flag, value});
    }
  }

  // NVIDIA's headers would shadow ours, and work only with NVIDIA's compiler.
  void add_folders(const char* flag, const std::string& list) {
    Words folders = split_paths(list);
    std::erase_if(folders, is_toolkit_headers);
    add_each(flag, folders);
  }

  void add_architecture(const Option& option) {
    if (llvm::is_contained({"native", "all", "all-major"}, *option.value)) {
      return command_.architectures.insert({80, 90, 100, 120});
    }
    const std::optional<frontend::Architecture> named = frontend::read_architecture(*option.value);
    if (!named) frontend::throw_bad_value(option, "an architecture such as sm_90 or compute_90");
    command_.architectures.insert(named->capability);
    if (named->is_specific) command_.specific_architectures.insert(named->capability);
  }

  void set_standard(const Option& option) {
    StringRef year = *option.value;
    if (!year.consume_front("c++") && !year.consume_front("gnu++")) {
      return add_host_option("-std=" + *option.value);
    }
    if (!llvm::is_contained({"98", "03", "0x", "11", "14", "17", "20", "23"}, year)) {
      frontend::throw_bad_value(option, "c++03, c++11, c++14, c++17, c++20 or c++23");
    }
    command_.standard = year;
  }

  static bool choose(const Option& option, const Words& yes, const Words& no) {
    if (llvm::is_contained(yes, *option.value)) return true;
    if (llvm::is_contained(no, *option.value)) return false;
    frontend::throw_bad_value(
        option, fmt::format("one of {}, {}", fmt::join(yes, ", "), fmt::join(no, ", ")));
  }

  void apply(const Option& option) {
    const std::string& value = option.value.value_or("");
    switch (option.rule->action) {
      case Action::define:
        return add_each("-D", split_macros(value));
      case Action::undefine:
        return add_each("-U", split_macros(value));
      case Action::include_folder:
        return add_folders("-I", value);
      case Action::system_folder:
        return add_folders("-isystem", value);
      case Action::include_file:
        return add_each("-include", split_paths(value));
      case Action::standard:
        return set_standard(option);
      case Action::optimization:
        return add_host_option("-O" + value);
      case Action::architecture:
        return add_architecture(option);
      case Action::no_warnings:
        return add_host_option("-w");
      case Action::fast_math:
      case Action::fmad:
      case Action::ftz:
      case Action::precise_division:
      case Action::precise_square_root:
      case Action::max_registers:
      case Action::line_info:
      case Action::device_debug:
        return code_options_.push_back(option);
      default:
        return apply_by_name(option, option.rule->short_name, value);
    }
  }

  // What is not here concerns only NVIDIA's tools, or is always on.
  void apply_by_name(const Option& option, StringRef name, const std::string& value) {
    static const std::map<StringRef, Phase> phases{{"c", Phase::compile},
                                                   {"dc", Phase::compile},
                                                   {"dw", Phase::compile},
                                                   {"dlink", Phase::device_link},
                                                   {"lib", Phase::archive},
                                                   {"E", Phase::preprocess},
                                                   {"run", Phase::run},
                                                   {"M", Phase::list_dependencies},
                                                   {"MM", Phase::list_dependencies}};
    if (phases.contains(name)) command_.phase = phases.at(name);
    Dependencies& dependencies = command_.dependencies;
    const auto is = [&](auto... names) { return ((name == names) || ...); };
    if (is("M", "MM", "MD", "MMD")) {
      dependencies.are_wanted = true;
      dependencies.include_system = !name.starts_with("MM");
    }
    if (is("MF")) dependencies.file = value;
    if (is("MT")) dependencies.target = value;
    if (is("MP")) dependencies.have_phony_targets = true;

    if (is("o")) command_.output = value;
    if (is("odir")) command_.output_folder = value;
    if (is("x")) {
      language_ = choose(option, {"cu"}, {"c", "c++"}) ? Language::cuda
                  : value == "c"                       ? Language::c
                                                       : Language::cpp;
    }
    if (is("dc")) command_.is_relocatable = true;
    if (is("rdc")) command_.is_relocatable = choose(option, {"true"}, {"false"});
    if (is("default-stream")) {
      command_.has_per_thread_streams = choose(option, {"per-thread"}, {"legacy", "null"});
    }
    if (is("ptx", "cubin", "fatbin")) command_.suffix = ("." + name).str();
    if (is("optix-ir", "cuda")) {
      throw CompileError(fmt::format(
          "option '{}' is not supported: Lanewise makes a device's code when the program runs",
          option.spelling));
    }

    if (is("ccbin")) command_.host_compiler = find_host_compiler(value);
    if (is("g", "pg", "shared", "Wall", "Wextra", "Wno-deprecated-declarations")) {
      add_host_option(("-" + name).str());
    }
    if (is("noeh")) add_host_option("-fno-exceptions");
    if (is("ftemplate-depth")) add_host_option("-ftemplate-depth=" + value);
    if (is("Xcompiler")) {
      for (const std::string& word : split_options(value)) add_host_option(word);
    }
    if (name.starts_with("forward-unknown")) forwards_unknown_ = true;

    if (is("l", "L")) {
      for (const std::string& item : split_paths(value)) add_to_link(("-" + name + item).str());
    }
    if (is("Xlinker")) {
      for (const std::string& word : split_options(value)) {
        if (!word.starts_with("-Wl,")) add_to_link("-Xlinker");
        add_to_link(word);
      }
    }
    if (is("cudart")) command_.links_runtime = choose(option, {"static", "shared"}, {"none"});
    if (is("arbin")) command_.archiver = value;
    if (is("Xarchive")) llvm::append_range(command_.archive_options, split_options(value));
    if (is("run-args")) llvm::append_range(command_.run_arguments, split_options(value));

    if (is("v", "dryrun")) command_.is_verbose = true;
    if (is("dryrun")) command_.is_dry_run = true;
    if (is("V")) command_.text_to_print = version_text;
    if (is("h")) command_.text_to_print = help_text;
    if (is("arch-ls", "code-ls")) {
      for (const int capability : protocol::known_capabilities) {
        command_.text_to_print +=
            fmt::format("{}_{}\n", is("code-ls") ? "sm" : "compute", capability);
      }
    }
  }

  Command command_;
  std::vector<Option> code_options_;
  std::vector<Option> unknown_;
  std::optional<Language> language_;
  bool forwards_unknown_ = false;
};

}  // namespace

Command read_command(const Words& words) {
  Words all = split_like_a_shell(setting("NVCC_PREPEND_FLAGS"));
  if (const std::string_view compiler = setting("NVCC_CCBIN"); !compiler.empty()) {
    all.insert(all.begin(), {"-ccbin", std::string(compiler)});
  }
  llvm::append_range(all, words);
  llvm::append_range(all, split_like_a_shell(setting("NVCC_APPEND_FLAGS")));
  return Reader().read(all);
}

}  // namespace lanewise::nvcc
