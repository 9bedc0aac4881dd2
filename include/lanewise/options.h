#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "lanewise/choices.h"

namespace lanewise {

/// How the CPU runs a kernel. A GPU ignores the choice.
enum class Engine {
  automatic,  ///< vector where possible, otherwise fibers
  vector,     ///< threads are SIMD lanes; a kernel that cannot run so is a CompileError
  fibers,     ///< one fiber for each thread
  native,     ///< what a GPU reports; as a request it means `automatic`
};

enum class Compiler {
  clang,
  nvrtc,  ///< NVIDIA's compiler, for a GPU only
};

/// How hard the compiler works on a kernel. No level changes a result.
enum class OptimizationLevel { o0, o1, o2, o3, size };

/// CUDA C++ held in memory.
struct Source {
  std::string path;  ///< names it in diagnostics; quoted includes are sought beside it
  std::string text;
};

struct CompileOptions {
  std::vector<std::string> flags;              ///< spelled as for nvcc, such as "-DTILE=16"
  std::map<std::string, std::string> headers;  ///< text, by the name that includes it
  /// Kernels to instantiate at once, such as "scale<float>". Others cost a second parse on demand.
  std::vector<std::string> name_expressions;
  std::filesystem::path directory;  ///< where relative paths start; the current one if empty
  Engine engine = Engine::automatic;
  Compiler compiler = Compiler::clang;
  CodeChoices choices;                                     ///< for every kernel of the program
  OptimizationLevel optimization = OptimizationLevel::o3;  ///< unless a flag such as -O1 gives it
  /// On the CPU: run slowly, and throw a CheckError for bad accesses, races and deadlock.
  bool check = false;
};

}  // namespace lanewise
