#include "cache/winners.h"

#include <fmt/format.h>

#include <sstream>

#include "cache/store.h"

namespace lanewise::cache {

// The entry has a line for each size class. Its key covers the build, so the form may change
// freely.
Winners load_winners(Store& store, const CacheKey& key) {
  Winners winners;
  const cache::SharedEntry entry = store.find_uncounted(key);
  if (!entry) return winners;
  std::istringstream lines(entry->bytes);
  int size_class = 0;
  for (std::string choices; lines >> size_class >> choices;) {
    winners[size_class] = PlanChoices::parse(choices);
  }
  return winners;
}

void store_winner(Store& store, const CacheKey& key, int size_class, const PlanChoices& choices) {
  Winners winners = load_winners(store, key);
  winners[size_class] = choices;
  CacheEntry entry{.metadata = {.kernels = {"(tuned plans)"}}};
  for (const auto& [each_class, winner] : winners) {
    if (winner != PlanChoices())
      entry.bytes += fmt::format("{} {}\n", each_class, winner.to_string());
  }
  if (entry.bytes.empty()) {
    store.remove(key);
  } else {
    store.put(key, std::move(entry));
  }
  ++winners_stored;
}

}  // namespace lanewise::cache
