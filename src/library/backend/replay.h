#pragma once

// Work that is handed to a device once and then run many times.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <variant>
#include <vector>

#include "backend/library_call.h"
#include "backend/product.h"
#include "lanewise/kernel.h"
#include "protocol/sweep.h"
#include "support/aligned_bytes.h"

namespace lanewise::backend {

struct Code;

// A launch's work as its code and arguments show it, for a profile. Zeros if it is not known.
struct Estimate {
  double bytes = 0;
  double float_operations = 0;

  bool operator==(const Estimate&) const = default;
};

// As for Queue::launch.
struct LaunchCommand {
  const Code* code = nullptr;
  LaunchConfig config;
  AlignedBytes arguments;
  const void* persisting = nullptr;  // where the hinted L2 window starts
  std::shared_ptr<const protocol::Sweep> sweep;
  Estimate estimate;

  bool operator==(const LaunchCommand&) const = default;
};

// How many bytes apart the rows and the slices of a box start.
struct Pitch {
  std::size_t row = 0;
  std::size_t slice = 0;

  bool operator==(const Pitch&) const = default;
};

// A range, or a box whose rows have `bytes` each. The two sides do not overlap.
struct CopyCommand {
  void* to = nullptr;
  const void* from = nullptr;
  std::size_t bytes = 0;
  std::size_t rows = 1;
  std::size_t slices = 1;
  Pitch to_pitch;
  Pitch from_pitch;

  std::size_t total_bytes() const { return bytes * rows * slices; }
  bool operator==(const CopyCommand&) const = default;
};

// Writes `width` words of 1, 2 or 4 bytes to `count` aligned places that are `stride` bytes apart.
struct FillCommand {
  void* to = nullptr;
  std::uint32_t word = 0;
  std::uint32_t word_bytes = 1;
  std::size_t count = 0;
  std::size_t stride = 1;
  std::size_t width = 1;

  std::size_t total_bytes() const { return count * width * word_bytes; }
  bool operator==(const FillCommand&) const = default;
};

struct Command {
  std::variant<LaunchCommand, CopyCommand, FillCommand, ProductCommand, LibraryCommand> work;
  std::vector<std::uint32_t> after;  // the earlier commands that it must wait for
};

using Commands = std::shared_ptr<const std::vector<Command>>;

// A back end derives from it to add what it prepares. One thread uses it at a time, and it may be
// changed or destroyed while its runs are unfinished.
class Replay {
 public:
  explicit Replay(Commands commands) : commands_(std::move(commands)) {}
  virtual ~Replay() = default;

  const Commands& commands() const { return commands_; }
  // For later runs. This is quick if only arguments and addresses differ.
  virtual void update(Commands commands) { commands_ = std::move(commands); }
  // Corrects the plan of its `launch`th launch with what the driver holds.
  virtual void describe(std::size_t /*launch*/, ExecutionPlan& /*plan*/) const {}

 private:
  Commands commands_;
};

}  // namespace lanewise::backend
