#include "support/nearest.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

namespace lanewise {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      std::size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter != b[j - 1])});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

}  // namespace

std::string suggest_nearest(std::string_view name, std::span<const std::string> candidates) {
  auto distance = [&](const std::string& candidate) { return edit_distance(name, candidate); };
  auto nearest = std::ranges::min_element(candidates, {}, distance);
  if (nearest == candidates.end() || distance(*nearest) > 1 + name.size() / 2) return "";
  return "; did you mean '" + *nearest + "'?";
}

}  // namespace lanewise
