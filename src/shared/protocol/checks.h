#pragma once

// What a checked binary's calls to the checker refer to, by number.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace lanewise::protocol {

// An instruction that the checker hears of.
struct CheckSite {
  enum class Effect : std::uint8_t { none, read, write, update };
  // Among which threads an access is atomic, or a fence orders. Volatile accesses count as atomic.
  enum class Scope : std::uint8_t { none, warp, block, device };

  std::string line;
  std::vector<std::string> calls;  // that lead to it, innermost first, each "function at file:line"
  Effect effect = Effect::none;
  Scope scope = Scope::none;
  bool releases = false;
  bool is_volatile = false;
  bool seeds_swap = false;       // the plain load that starts a loop around atomicCAS
  bool is_asynchronous = false;  // a write that is done only once its thread has waited for it
  bool is_in_library = false;    // in CCCL
  bool steers = false;           // a read of global memory; see Steering
  std::uint8_t alignment = 1;

  void serialize(auto& archive) {
    archive(line, calls, effect, scope, releases, is_volatile, seeds_swap, is_asynchronous,
            is_in_library, steers, alignment);
  }
};

// Memory whose extent the compiler knows.
struct CheckObject {
  enum class Kind : std::uint8_t { unknown, variable, constant, shared, dynamic_shared, local };

  Kind kind = Kind::unknown;
  std::string description;  // such as "shared variable 'tile'"
  std::uint64_t bytes = 0;

  void serialize(auto& archive) { archive(kind, description, bytes); }
};

// A value steers if it may decide which checks a thread meets, or what they are asked. Two launches
// of one shape whose steering arguments and reads are equal get the same verdict.
struct Steering {
  struct Bytes {
    std::uint32_t offset = 0;
    std::uint32_t count = 0;

    void serialize(auto& archive) { archive(offset, count); }
  };

  std::vector<Bytes> arguments;

  void serialize(auto& archive) { archive(arguments); }
};

struct CheckTables {
  // The first entry of each stands for none.
  std::vector<CheckSite> sites{1};
  std::vector<CheckObject> objects{1};
  std::optional<Steering> steering;  // unless more than arguments and reads may steer
  // Where the arguments have the pointers to all the global memory that it may write, if known.
  std::optional<std::vector<std::uint32_t>> written_pointers;

  void serialize(auto& archive) { archive(sites, objects, steering, written_pointers); }
};

}  // namespace lanewise::protocol
