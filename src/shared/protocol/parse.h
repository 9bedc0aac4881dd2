#pragma once

// The compiler's first stage: CUDA C++ to device-neutral IR.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lanewise/options.h"
#include "lanewise/signature.h"
#include "protocol/coverage.h"
#include "protocol/family.h"
#include "protocol/inputs.h"
#include "protocol/kernel_code.h"

namespace lanewise::protocol {

struct Source {
  std::string path;  // names it in diagnostics; quoted includes are sought beside it
  std::string text;

  void serialize(auto& archive) { archive(path, text); }
};

struct KernelInfo {
  std::string symbol;  // the function's name in the IR
  Signature signature;
  std::optional<Family> family;  // if it calls the device runtime
  KernelCode code;

  void serialize(auto& archive) { archive(symbol, signature, family, code); }
};

// A place in a variable's initial value that holds another variable's address.
struct Relocation {
  std::uint64_t offset = 0;
  std::string symbol;
  std::int64_t addend = 0;

  void serialize(auto& archive) { archive(offset, symbol, addend); }
};

// Storage that the program owns, once per device: __device__ and __constant__ variables, static
// locals, and constants such as virtual tables whose address can outlive a launch.
struct VariableInfo {
  std::string symbol;
  std::string name;  // as written in C++; empty if users cannot name it
  Type type;
  std::uint64_t size = 0;
  std::uint64_t alignment = 1;
  bool in_constant_memory = false;
  bool is_read_only = false;
  bool is_managed = false;    // the host and all devices share it
  std::string initial_bytes;  // empty for all zeros
  std::vector<Relocation> relocations;

  void serialize(auto& archive) {
    archive(symbol, name, type, size, alignment, in_constant_memory, is_read_only, is_managed,
            initial_bytes, relocations);
  }
};

// A call or a launch through a pointer is compiled as a choice among the functions of its parse.
struct FunctionPointers {
  std::set<std::string> targets;  // the symbols of the functions whose address is taken
  bool are_followed = false;

  void serialize(auto& archive) { archive(targets, are_followed); }
};

// What code is compiled for, besides running. All are for the CPU.
struct Tools {
  bool check = false;
  bool debug = false;
  bool cover = false;

  void serialize(auto& archive) { archive(check, debug, cover); }
};

struct ParsedProgram {
  std::vector<KernelInfo> kernels;
  std::vector<VariableInfo> variables;
  std::vector<VariableInfo> constants;  // that the host can name, but that kernels have copies of
  FunctionPointers function_pointers;
  std::map<std::string, std::string> symbols_by_expression;
  std::string notes;                              // warnings, and options that were ignored
  std::optional<OptimizationLevel> optimization;  // if an option gives it
  Inputs inputs;
  bool is_checked = false;
  bool is_stepped = false;  // unoptimised, for a debugger
  Coverage coverage;
  std::string embedded;  // an EmbeddedCode, if wanted; then there are no kernels or variables

  void serialize(auto& archive) {
    archive(kernels, variables, constants, function_pointers, symbols_by_expression, notes,
            optimization, inputs, is_checked, is_stepped, coverage, embedded);
  }
};

struct ParseRequest {
  using Reply = ParsedProgram;

  std::vector<Source> sources;
  std::map<std::string, std::string> headers;  // by the name that includes them
  std::vector<std::string> options;            // spelled as for nvcc
  std::string directory;                       // relative paths start here
  std::vector<std::string> name_expressions;   // kernels to instantiate, such as "scale<float>"
  int compute_capability = 80;
  std::vector<std::string> roots;  // see inputs.h
  Tools tools;
  Files pinned_files;  // these stand in for what is on the disk
  // As NVRTC: the options choose the capability and -rdc, and a bad one is a UsageError.
  bool wants_embedded = false;

  void serialize(auto& archive) {
    archive(sources, headers, options, directory, name_expressions, compute_capability, roots,
            tools, pinned_files, wants_embedded);
  }
};

// Makes a program of the device code that objects embed: see embedded.h.
struct LinkRequest {
  using Reply = ParsedProgram;

  std::vector<std::string> units;
  Tools tools;

  void serialize(auto& archive) { archive(units, tools); }
};

}  // namespace lanewise::protocol
