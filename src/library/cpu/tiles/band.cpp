#include "cpu/tiles/band.h"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <optional>

#include "lanewise/dim3.h"
#include "support/aligned_bytes.h"

namespace lanewise::cpu {
namespace {

using protocol::ByteRange;
using protocol::Sweep;

constexpr std::size_t most_launches = 64;
constexpr std::size_t most_tracks = 256;
constexpr double most_tiles = 1 << 20;
// A tile shares the cache with its halo, and with what the tile before it has left.
constexpr int tiles_in_cache = 4;
// More regions than threads even out the threads' paces, but each has a border.
constexpr int most_regions_per_thread = 8;
constexpr int least_tiles_in_region = 12;
// Launches that are dealt out freely keep the threads busier, so tiles must save something.
constexpr double least_reuse = 1.3;
constexpr double most_imbalance = 1.06;

// When a slab runs. The default is before all others.
struct Turn {
  int phase = -1;
  int region = 0;
  int tile = 0;

  bool operator==(const Turn&) const = default;
  // Becomes a turn that neither precedes the other nor runs beside it.
  void follow(const Turn& other) {
    if (other.phase != phase) {
      if (other.phase > phase) *this = other;
    } else if (other.region != region) {
      *this = {phase + 1, std::min(region, other.region)};
    } else {
      tile = std::max(tile, other.tile);
    }
  }
};

struct Slabs {
  std::int64_t begin, end;
};

ByteRange bytes_of(const Sweep::Track& track, Slabs slabs) {
  const auto& [range, writes, stride, items, items_per_row, begin, end] = track;
  return {range.allocation,
          std::max(range.begin, begin + slabs.begin * items / items_per_row * stride),
          std::min(range.end, end + (slabs.end * items - 1) / items_per_row * stride)};
}

// Those that may touch bytes [from, to), which lie in the track's range.
Slabs slabs_of(const Sweep::Track& track, std::int64_t count, std::int64_t from, std::int64_t to) {
  const auto& [range, writes, stride, items, items_per_row, begin, end] = track;
  if (stride == 0) return {0, count};
  const std::int64_t first_row = from < end ? 0 : (from - end) / stride + 1;
  const std::int64_t rows = to <= begin ? 0 : ceil_div(to - begin, stride);
  return {first_row * items_per_row / items,
          std::min(ceil_div(rows * items_per_row, items), count)};
}

// The turns in which each run of an allocation's bytes was last written, and last touched.
class History {
 public:
  void raise(const Sweep::Track& track, std::span<Turn> turns) const {
    for (auto run = std::prev(runs_.upper_bound(track.range.begin)); run->first < track.range.end;
         ++run) {
      const Turn& earlier = track.writes ? run->second.touched : run->second.written;
      const auto [begin, end] =
          slabs_of(track, std::ssize(turns), std::max(run->first, track.range.begin),
                   std::min(std::next(run)->first, track.range.end));
      for (std::int64_t slab = begin; slab < end && earlier != Turn{}; ++slab)
        turns[slab].follow(earlier);
    }
  }

  void note(const ByteRange& bytes, bool writes, const Turn& turn) {
    if (bytes.size() <= 0) return;
    const auto last = split(bytes.end);
    auto run = split(bytes.begin);
    while (run != last) {
      run->second.touched.follow(turn);
      if (writes) run->second.written.follow(turn);
      const bool is_repeated = run->first > bytes.begin && std::prev(run)->second == run->second;
      run = is_repeated ? runs_.erase(run) : std::next(run);
    }
  }

 private:
  struct Uses {
    Turn written, touched;
    bool operator==(const Uses&) const = default;
  };

  std::map<std::int64_t, Uses>::iterator split(std::int64_t at) {
    return runs_.try_emplace(at, std::prev(runs_.upper_bound(at))->second).first;
  }

  std::map<std::int64_t, Uses> runs_{{0, {}}, {INT64_MAX, {}}};
};

double count_bytes(std::span<const Sweep* const> sweeps) {
  std::vector<ByteRange> ranges;
  for (const Sweep* sweep : sweeps) {
    for (const Sweep::Track& track : sweep->tracks) ranges.push_back(track.range);
  }
  std::ranges::sort(
      ranges, {}, [](const ByteRange& range) { return std::pair(range.allocation, range.begin); });
  double bytes = 0;
  ByteRange last;
  for (ByteRange range : ranges) {
    if (range.allocation == last.allocation) range.begin = std::max(range.begin, last.end);
    if (range.size() <= 0) continue;
    bytes += range.size();
    last = range;
  }
  return bytes;
}

class Tiler {
 public:
  Tiler(std::int64_t tiles, int threads, double tile_bytes)
      : threads_(threads),
        regions_(threads * std::clamp<std::int64_t>(tiles / threads / least_tiles_in_region, 1,
                                                    threads > 1 ? most_regions_per_thread : 1)),
        tiles_(align_up(tiles, regions_)),
        tile_bytes_(tile_bytes) {
    loads_.fill(std::vector<double>(regions_));
  }

  bool try_add(const Sweep& sweep) {
    std::vector<Turn> turns(sweep.slabs);
    for (const Sweep::Track& track : sweep.tracks)
      histories_[track.range.allocation].raise(track, turns);
    std::vector<Placed> pieces;
    for (std::uint32_t slab = 0; slab < sweep.slabs; ++slab) {
      const int tile = slab * tiles_ / sweep.slabs;
      const Turn turn = turns[slab] != Turn{}
                            ? turns[slab]
                            : Turn{0, static_cast<int>(tile / (tiles_ / regions_)), tile};
      if (pieces.empty() || pieces.back().turn != turn) pieces.push_back({turn, {launches_, slab}});
      ++pieces.back().piece.slabs;
    }
    if (!try_to_balance(pieces, sweep.bytes / sweep.slabs)) return false;
    for (const auto& [turn, piece] : pieces) {
      for (const Sweep::Track& track : sweep.tracks) {
        histories_[track.range.allocation].note(
            bytes_of(track, {piece.first_slab, piece.first_slab + piece.slabs}), track.writes,
            turn);
      }
    }
    placed_.insert(placed_.end(), pieces.begin(), pieces.end());
    ++launches_;
    return true;
  }

  Band finish() {
    Band band{.launches = launches_, .tiles = static_cast<std::size_t>(tiles_)};
    band.phases.fill(std::vector<Band::Region>(regions_));
    std::ranges::sort(placed_, {}, [](const Placed& each) {
      return std::tuple(each.turn.tile, each.piece.launch, each.piece.first_slab);
    });
    for (const auto& [turn, piece] : placed_) band.phases[turn.phase][turn.region].push_back(piece);
    for (auto& regions : band.phases) std::erase_if(regions, std::mem_fn(&Band::Region::empty));
    return band;
  }

 private:
  struct Placed {
    Turn turn;
    Band::Piece piece;
  };

  // A launch that depends on a sum over the grid, say, would fall into a single tile.
  bool try_to_balance(std::span<const Placed> pieces, double slab_bytes) {
    auto loads = loads_;
    double own = 0;
    double largest = 0;
    for (const auto& [turn, piece] : pieces) {
      if (turn.phase >= std::ssize(loads)) return false;
      loads[turn.phase][turn.region] += piece.slabs * slab_bytes;
      own += piece.slabs * slab_bytes;
      largest = std::max(largest, piece.slabs * slab_bytes);
    }
    double fair = 0;
    double time = 0;
    for (const auto& phase : loads) {
      const double share = std::reduce(phase.begin(), phase.end()) / threads_;
      fair += share;
      time += std::max(share, std::ranges::max(phase));
    }
    if (largest > std::max(own / 2, tile_bytes_) || time > fair * most_imbalance + tile_bytes_)
      return false;
    loads_ = std::move(loads);
    return true;
  }

  int threads_;
  std::int64_t regions_;
  std::int64_t tiles_;
  double tile_bytes_;
  std::uint32_t launches_ = 0;
  std::map<std::uint32_t, History> histories_;
  std::array<std::vector<double>, Band::most_phases> loads_;  // in bytes, by phase and region
  std::vector<Placed> placed_;
};

bool meet(const Sweep& earlier, const Sweep& later, bool only_writes) {
  return std::ranges::any_of(earlier.tracks, [&](const Sweep::Track& first) {
    return (first.writes || !only_writes) &&
           std::ranges::any_of(later.tracks, [&](const Sweep::Track& second) {
             return first.range.overlaps(second.range);
           });
  });
}

// Whether a launch shares data with an earlier one, or with the next.
bool is_near(std::span<const Sweep* const> sweeps, std::size_t i) {
  const auto shares_data = [&](const Sweep* other) { return meet(*other, *sweeps[i], false); };
  return i == 0 || std::ranges::any_of(sweeps.first(i), shares_data) ||
         (i + 1 < sweeps.size() && shares_data(sweeps[i + 1]));
}

Band fill_band(std::span<const Sweep* const> sweeps, int threads, std::int64_t cache_bytes) {
  const double bytes = count_bytes(sweeps);
  // Less stays in the threads' caches anyway.
  if (cache_bytes == 0 || bytes < 1.0 * threads * cache_bytes) return {};
  const double tile_bytes = 1.0 * cache_bytes / tiles_in_cache;
  Tiler tiler(static_cast<std::int64_t>(std::min(bytes / tile_bytes, most_tiles)), threads,
              tile_bytes);
  for (std::size_t i = 0; i < sweeps.size(); ++i) {
    if (!is_near(sweeps, i) || !tiler.try_add(*sweeps[i]) || sweeps[i]->has_atomics) break;
  }
  return tiler.finish();
}

}  // namespace

Band find_band(std::span<const Sweep* const> sweeps, int threads, std::int64_t cache_bytes) {
  sweeps = sweeps.first(std::min(sweeps.size(), most_launches));
  // Tiling takes time for each array in each tile, and launches side by side may have thousands.
  sweeps = {sweeps.begin(), std::ranges::find_if(sweeps, [](const Sweep* sweep) {
              return !sweep || sweep->tracks.size() > most_tracks;
            })};
  if (sweeps.size() < 2 || !is_near(sweeps, 1)) return {};
  Band band = fill_band(sweeps, threads, cache_bytes);
  // The tiles were sized for data that the band does not reach.
  if (band.launches > 1 && band.launches < sweeps.size())
    band = fill_band(sweeps.first(band.launches), threads, cache_bytes);
  sweeps = sweeps.first(band.launches);
  double apart = 0;
  for (std::size_t i = 0; i < sweeps.size(); ++i) {
    apart += std::min(count_bytes(sweeps.subspan(i, 1)), sweeps[i]->bytes);
    band.is_read_again.push_back(std::ranges::any_of(
        sweeps.subspan(i + 1), [&](const Sweep* later) { return meet(*sweeps[i], *later, true); }));
  }
  return apart > least_reuse * count_bytes(sweeps) ? band : Band{};
}

}  // namespace lanewise::cpu
