#include "protocol/footprint.h"

#include <algorithm>
#include <map>
#include <optional>
#include <unordered_map>

namespace lanewise::protocol {
namespace {

using Items = std::vector<std::uint32_t>;

// The last writer of a run of bytes, and its readers since.
struct Users {
  std::optional<std::uint32_t> writer;
  Items readers;
};

// One allocation's runs, by their first byte.
class History {
 public:
  void read(const ByteRange& range, std::uint32_t item, Items& waits) {
    const auto last = split(range.end);
    for (auto run = split(range.begin); run != last; ++run) {
      if (run->second.writer) waits.push_back(*run->second.writer);
      run->second.readers.push_back(item);
    }
  }

  void write(const ByteRange& range, std::uint32_t item, Items& waits) {
    const auto last = split(range.end);
    const auto first = split(range.begin);
    if (first == last) return;
    for (auto run = first; run != last; ++run) {
      const auto& [writer, readers] = run->second;
      if (writer && readers.empty()) waits.push_back(*writer);
      waits.insert(waits.end(), readers.begin(), readers.end());
    }
    runs_.erase(std::next(first), last);
    first->second = {.writer = item};
  }

 private:
  std::map<std::int64_t, Users>::iterator split(std::int64_t at) {
    return runs_.try_emplace(at, std::prev(runs_.upper_bound(at))->second).first;
  }

  std::map<std::int64_t, Users> runs_{{0, {}}};
};

}  // namespace

std::vector<Items> find_dependencies(std::span<const Footprint> in_order) {
  std::vector<Items> all(in_order.size());
  std::unordered_map<std::uint32_t, History> histories;
  std::optional<std::uint32_t> fence;  // the last item that may touch anything
  std::vector<bool> is_awaited(in_order.size());
  for (std::uint32_t item = 0; item < in_order.size(); ++item) {
    const Footprint& footprint = in_order[item];
    Items& waits = all[item];
    if (footprint.reads_anywhere || footprint.writes_anywhere) {
      for (std::uint32_t earlier = fence.value_or(0); earlier < item; ++earlier) {
        if (!is_awaited[earlier]) waits.push_back(earlier);
      }
      histories = {};
      fence = item;
      continue;
    }
    for (const ByteRange& range : footprint.reads) {
      histories[range.allocation].read(range, item, waits);
    }
    for (const ByteRange& range : footprint.writes) {
      histories[range.allocation].write(range, item, waits);
    }
    std::erase(waits, item);
    std::ranges::sort(waits);
    waits.erase(std::ranges::unique(waits).begin(), waits.end());
    if (waits.empty() && fence) waits.push_back(*fence);
    for (const std::uint32_t earlier : waits) is_awaited[earlier] = true;
  }
  return all;
}

}  // namespace lanewise::protocol
