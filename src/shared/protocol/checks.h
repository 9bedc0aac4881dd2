#pragma once

// What a checked binary's calls to the checker refer to, by number.

#include <cstdint>
#include <string>
#include <vector>

namespace lanewise::protocol {

// An instruction that the checker hears of.
struct CheckSite {
  enum class Effect : std::uint8_t { none, read, write, update };
  // Among which threads an access is atomic, or a fence orders. Volatile accesses count as atomic.
  enum class Scope : std::uint8_t { none, warp, block, device };

  std::string line;
  Effect effect = Effect::none;
  Scope scope = Scope::none;
  bool releases = false;
  bool is_in_library = false;  // in CCCL
  std::uint8_t alignment = 1;

  void serialize(auto& archive) {
    archive(line, effect, scope, releases, is_in_library, alignment);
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

// The first entry of each stands for none.
struct CheckTables {
  std::vector<CheckSite> sites{1};
  std::vector<CheckObject> objects{1};

  void serialize(auto& archive) { archive(sites, objects); }
};

}  // namespace lanewise::protocol
