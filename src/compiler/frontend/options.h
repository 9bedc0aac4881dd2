#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include <set>
#include "frontend/disk.h"
#include "frontend/option_table.h"
#include "lanewise/options.h"

namespace lanewise::frontend {

// The options that act after Clang.
struct CodeOptions {
  bool fast_math = false;
  bool contract = true;
  bool flush_denormals = false;
  bool precise_division = true;
  bool precise_square_root = true;
  int max_registers = 0;
  bool line_info = false;
  bool device_debug = false;
};

// What nvcc-style options ask for.
struct Options : CodeOptions {
  std::vector<std::string> clang_arguments;  // macros, include folders and warnings
  int standard = 17;
  bool device_by_default = false;        // functions with no execution space run on the device
  std::set<int> specific_architectures;  // whose own features the source may test for
  std::optional<OptimizationLevel> optimization;
  // These two matter only for code that is handed out.
  std::optional<int> capability;
  bool is_relocatable = false;
  std::string notes;                    // one line for each option that was ignored
  llvm::IntrusiveRefCntPtr<Disk> disk;  // what their paths refer to
};

// What an option such as -arch=sm_90a or -gencode arch=compute_90,code=sm_90 names.
struct Architecture {
  int capability;  // the CPU's for a GPU that nvcc has dropped
  bool is_specific;
};
std::optional<Architecture> read_architecture(llvm::StringRef text);

// Throws CompileError for an unknown option or a bad value.
Options parse_options(std::span<const std::string> words, llvm::IntrusiveRefCntPtr<Disk> disk);
Options apply_options(std::span<const Option> given, llvm::IntrusiveRefCntPtr<Disk> disk);

}  // namespace lanewise::frontend
