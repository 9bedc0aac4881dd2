#pragma once

// What a stream runs, and a graph's node holds.

#include <functional>
#include <variant>

#include "backend/replay.h"
#include "raw/memory.h"

namespace lanewise::raw {

class Event;
class Function;
class Graph;

struct KernelLaunch {
  Function* function;
  LaunchConfig config;
  std::vector<std::byte> arguments;
  std::vector<void*> addresses;  // of each of those, once the program has asked for them
};

struct HostCall {
  std::function<void()> function;
};

struct LibraryWork {
  const Device* device;
  backend::LibraryCommand command;
};

struct ChildGraph {
  std::shared_ptr<Graph> graph;
};

struct RecordEvent {
  std::shared_ptr<Event> event;
};

struct WaitForEvent {
  std::shared_ptr<Event> event;
};

struct Allocate {
  std::shared_ptr<Block> block;
};

struct Release {
  void* address;
};

// A word that kernels set, to choose what a graph runs.
struct Condition {
  std::shared_ptr<Block> word;
  std::optional<unsigned> initial;  // at the start of each launch
};

struct Conditional {
  enum class Kind { branch, loop, choice };

  Kind kind;
  Condition condition;
  std::vector<std::shared_ptr<Graph>> bodies;
};

using Work = std::variant<std::monostate, KernelLaunch, backend::CopyCommand, backend::FillCommand,
                          HostCall, ChildGraph, RecordEvent, WaitForEvent, Allocate, Release,
                          Conditional, LibraryWork>;

// Checks the shape, and copies the arguments, whose addresses are in `values`.
LANEWISE_API KernelLaunch describe_launch(Function& function, const LaunchConfig& config,
                                          const void* const* values);

}  // namespace lanewise::raw
