#include "job/target.h"

#include <fmt/format.h>

#include <charconv>

#include "lanewise/error.h"

namespace lanewise::cli {

Device Target::open_device() const {
  if (device.empty()) return Device::best();
  if (device == "cpu") return Device::cpu();
  if (device == "cuda") return Device::cuda();
  if (constexpr std::string_view prefix = "cuda:"; device.starts_with(prefix)) {
    const char* last = device.data() + device.size();
    int index = 0;
    auto [end, error] = std::from_chars(device.data() + prefix.size(), last, index);
    if (error == std::errc() && end == last && index >= 0) return Device::cuda(index);
  }
  throw UsageError(fmt::format("--device must be cpu, cuda or cuda:N, not '{}'", device));
}

Program Target::compile(std::span<const std::filesystem::path> sources,
                        CompileOptions options) const {
  options.engine = engine;
  options.compiler = compiler;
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
