#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "frontend/options.h"
#include "protocol/embedded.h"

namespace lanewise::nvcc {

using protocol::cpu_capability;

using Words = std::vector<std::string>;

enum class Phase {
  link,
  compile,
  module,
  device_link,
  archive,
  preprocess,
  list_dependencies,
  run
};
enum class Language { cuda, cpp, c, other };

// A file, or an option for the linker that must keep its place among the files.
struct Input {
  std::string word;
  Language language = Language::other;
  bool is_file = true;
};

struct Dependencies {
  bool are_wanted = false;
  bool include_system = true;
  bool have_phony_targets = false;
  std::string file;
  std::string target;
};

// What a command line of nvcc asks for.
struct Command {
  Phase phase = Phase::link;
  std::vector<Input> inputs;
  std::string output;
  std::filesystem::path output_folder;
  std::string suffix = ".o";  // of what a source becomes
  std::string text_to_print;  // in place of any work, as for --version
  bool is_verbose = false;
  bool is_dry_run = false;

  Words preprocessing;  // macros and folders, spelled for any host compiler
  Words host_options;   // for it to compile and to link
  std::string standard;
  std::string host_compiler = "g++";
  Dependencies dependencies;

  frontend::CodeOptions code;
  std::set<int> architectures;    // one of which is no newer than the CPU
  bool names_only_newer = false;  // so that one was added
  std::set<int> specific_architectures;
  bool is_relocatable = false;
  bool has_per_thread_streams = false;

  bool links_runtime = true;
  std::string archiver = "ar";
  Words archive_options;
  Words run_arguments;
};

// Throws a CompileError that names the option.
Command read_command(const Words& words);

}  // namespace lanewise::nvcc
