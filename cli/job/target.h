#pragma once

#include <string>
#include <string_view>

#include "lanewise/device.h"

namespace lanewise::cli {

// Where and how the command line asks for kernels to run.
struct Target {
  std::string device;  // "cpu", "cuda", "cuda:N", "sm_N", or empty for the best there is
  Engine engine = Engine::automatic;
  Compiler compiler = Compiler::clang;
  bool fuse = true;
  bool check = false;
  PlanChoices plan;  // over the job's own

  Device open_device() const;
  // `plan`, with the engine.
  PlanChoices forced_plan() const;

  // Prints the compiler's warnings to standard error.
  Program compile(std::span<const std::filesystem::path> sources, CompileOptions options) const;
};

std::string_view engine_name(Engine engine);

}  // namespace lanewise::cli
