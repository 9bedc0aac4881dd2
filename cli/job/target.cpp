#include "job/target.h"

#include <fmt/format.h>

#include <charconv>

#include "lanewise/error.h"

namespace lanewise::cli {
namespace {

std::optional<int> number_after(std::string_view prefix, std::string_view text) {
  if (!text.starts_with(prefix)) return std::nullopt;
  int number = 0;
  const auto [end, error] = std::from_chars(text.begin() + prefix.size(), text.end(), number);
  if (error != std::errc() || end != text.end() || number < 0) return std::nullopt;
  return number;
}

}  // namespace

Device Target::open_device() const {
  if (device.empty()) return check ? Device::cpu() : Device::best();
  if (device == "cpu") return Device::cpu();
  if (device == "cuda") return Device::cuda();
  if (const auto index = number_after("cuda:", device)) return Device::cuda(*index);
  if (const auto capability = number_after("sm_", device)) return Device::absent_cuda(*capability);
  throw UsageError(fmt::format(
      "--device must be cpu, cuda or cuda:N, or sm_N for an absent GPU, not '{}'", device));
}

PlanChoices Target::forced_plan() const {
  PlanChoices forced = plan;
  if (!forced.engine && engine != Engine::automatic) forced.engine = engine;
  return forced;
}

Program Target::compile(std::span<const std::filesystem::path> sources,
                        CompileOptions options) const {
  options.engine = engine;
  options.compiler = compiler;
  options.check = check;
  Program program = open_device().compile_files(sources, options);
  if (const std::string& notes = program.notes(); !notes.empty()) {
    fmt::print(stderr, "{}{}", notes, notes.ends_with('\n') ? "" : "\n");
  }
  return program;
}

std::string_view engine_name(Engine engine) {
  switch (engine) {
    case Engine::automatic:
      return "auto";
    case Engine::vector:
      return "vector";
    case Engine::fibers:
      return "fibers";
    case Engine::native:
      return "native";
  }
  __builtin_unreachable();
}

}  // namespace lanewise::cli
