#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lanewise/choices.h"
#include "lanewise/dim3.h"
#include "lanewise/options.h"
#include "protocol/kernel_code.h"

namespace lanewise::protocol {

// Half as many again as the largest GPUs hold at once.
constexpr std::int64_t threads_in_large_grid = 400'000;

// A texture or a surface among a launch's arguments.
struct TextureFact {
  std::uint32_t place = 0;   // of its handle, in the packed arguments
  std::uint32_t format = 0;  // a cpu::abi::TextureFormat; on a GPU, 0

  auto operator<=>(const TextureFact&) const = default;
  void serialize(auto& archive) { archive(place, format); }
};

// The facts about a launch that its code may rely on. Never scalar values or the exact grid.
struct Specialization {
  static constexpr Dim3 any_block{0, 0, 0};  // only for a GPU

  Dim3 block;
  // Every buffer that the kernel can reach is under 2 GiB, so two addresses within one are equal
  // if they agree in their low 32 bits. And an int can number the grid's threads along x.
  bool small_buffers = false;
  // Every pointer parameter is a multiple of 16.
  bool aligned = false;
  // No two pointer parameters overlap, and the kernel has no other way to reach their buffers.
  bool disjoint = false;
  // On a GPU, the launch has enough threads for coarsening, which doubles the compile time, to pay.
  bool large_grid = false;
  std::vector<TextureFact> textures;

  bool operator==(const Specialization&) const = default;
  void serialize(auto& archive) {
    archive(block, small_buffers, aligned, disjoint, large_grid, textures);
  }
};

// One kernel of a parsed program, specialised: what a back end compiles.
struct Variant {
  KernelCode code;
  std::string symbol;
  Specialization specialization;
  CodeChoices choices;
  // If set, what a GPU compiles is the resident kernel that runs these kernels for `symbol`.
  std::optional<std::vector<std::string>> children;
  // Its blocks may be narrower than the specialisation says: see transform/pad_block.h.
  bool is_padded = false;
  bool is_checked = false;

  void serialize(auto& archive) {
    archive(code, symbol, specialization, choices, children, is_padded, is_checked);
  }
};

// The symbols of the variables that a binary uses. Their addresses follow the packed arguments, in
// this order, from the next multiple of 8 bytes.
using VariableParameters = std::vector<std::string>;

// What a back end is asked to build. It adds its own target.
struct KernelOrder {
  Variant variant;
  Engine engine = Engine::automatic;
  OptimizationLevel optimization = OptimizationLevel::o3;
  Scheduling scheduling = Scheduling::standard;  // changes only a GPU's code

  void serialize(auto& archive) { archive(variant, engine, optimization, scheduling); }
};

}  // namespace lanewise::protocol
