#pragma once

#include <array>
#include <map>
#include <memory>

#include "cpu/audit/byte_set.h"
#include "cpu/audit/host_stack.h"

namespace lanewise::cpu::audit {

// Updates are atomic, so they do not race with each other.
enum Use : std::uint8_t { read, write, update };
inline constexpr std::array uses{Use::read, Use::write, Use::update};

inline bool may_race(Use a, Use b) { return a != b || a == Use::write; }

inline const char* name_of(Use use) { return std::array{"read", "write", "atomic update"}[use]; }

// The global memory that an operation has used.
struct Footprint {
  // Of one buffer or variable.
  struct Part {
    std::uintptr_t begin = 0;
    std::uintptr_t end = 0;
    std::array<ByteSet, uses.size()> bytes;
    std::array<std::string, uses.size()> lines;  // of a kernel's first such use
  };

  std::vector<Part> parts;
  // Through memory, so it may be ordered with other streams and the host in ways that we cannot
  // see.
  bool signals = false;
};

// Operations are numbered as they are submitted. A clock has the latest one in each timeline.
using Serial = std::uint64_t;
using Clock = std::map<std::uint64_t, Serial>;

// A launch, a copy, a fill or a library's call.
struct Operation {
  std::string name;  // such as "kernel 'scale'"
  HostStack stack;
  std::uint64_t timeline = 0;
  Serial serial = 0;
  Clock clock;                  // what it comes after, with itself
  Serial seen_at = UINT64_MAX;  // when the host learnt that it had ended
  std::shared_ptr<const Footprint> footprint;

  // Such as "write by kernel 'scale' at scale.cu:4".
  std::string describe(const Footprint::Part& part, Use use) const {
    return name_of(use) + (" by " + name) +
           (part.lines[use].empty() ? "" : " at " + part.lines[use]);
  }
};

}  // namespace lanewise::cpu::audit
