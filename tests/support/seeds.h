#pragma once

#include <cstdint>
#include <cstdlib>
#include <sstream>
#include <utility>

namespace lanewise::test {

// The first and last seed of a fuzzer: LANEWISE_FUZZ_SEEDS or else `usual`, written as "1-60".
inline std::pair<std::uint64_t, std::uint64_t> fuzz_seeds(const char* usual) {
  const char* range = std::getenv("LANEWISE_FUZZ_SEEDS");
  std::uint64_t first = 0, last = 0;
  char dash = 0;
  std::istringstream(range ? range : usual) >> first >> dash >> last;
  return {first, last};
}

}  // namespace lanewise::test
