#include "cpu/check/in_parallel.h"

#include <cstring>
#include <mutex>

#include "cpu/check/checked_grid.h"
#include "support/aligned_bytes.h"

namespace lanewise::cpu::check {
namespace {

using audit::Use;

constexpr std::int64_t least_threads = 8192;
constexpr std::int64_t parts_for_each_core = 4;
// Saving more than this would take as long as checking the thread.
constexpr std::size_t most_saved_bytes_for_each_thread = 1024;
constexpr double nanoseconds_for_each_thread = 100;

bool may_reorder(const protocol::CheckTables& tables) {
  return tables.steering &&
         (audit::is_on() || std::ranges::count(tables.sites, protocol::CheckSite::Effect::update,
                                               &protocol::CheckSite::effect) == 0);
}

// What the buffers that a launch may write held before it.
class Backup {
 public:
  explicit Backup(const std::vector<LaunchMemory::Range>& buffers) {
    for (const auto& buffer : buffers)
      copies_.emplace_back(buffer.begin, std::string(reinterpret_cast<const char*>(buffer.begin),
                                                     buffer.end - buffer.begin));
  }

  // Other streams may be using the rest of a buffer.
  void restore(const audit::ByteSet& bytes) const {
    bytes.for_each_range([&](std::uintptr_t address, std::size_t count) {
      for (const auto& [begin, copy] : copies_) {
        if (address >= begin && address + count <= begin + copy.size())
          std::memcpy(reinterpret_cast<void*>(address), &copy[address - begin], count);
      }
    });
  }

 private:
  std::vector<std::pair<std::uintptr_t, std::string>> copies_;
};

// Views of the same memory have separate maps, which cannot be compared.
bool has_overlapping_views(const LaunchMemory& memory) {
  std::uintptr_t end = 0;
  for (const auto& [range, usage] : memory.usages()) {
    if (std::exchange(end, std::max(end, usage.end)) > usage.begin && usage.may_be_written)
      return true;
  }
  return false;
}

}  // namespace

Trial check_in_parallel(const CpuCode& code, const LaunchConfig& config, const std::byte* arguments,
                        LaunchMemory& memory, Team& team) {
  const std::int64_t blocks = config.grid.volume();
  const double threads = static_cast<double>(blocks) * static_cast<double>(config.block.volume());
  if (team.size() == 1 || blocks == 1 || threads < least_threads || config.cooperative ||
      !memory.written() || !may_reorder(code.checks->tables))
    return Trial::not_made;
  double written_bytes = 0;
  for (const auto& buffer : *memory.written())
    written_bytes += static_cast<double>(buffer.end - buffer.begin);
  if (written_bytes > threads * most_saved_bytes_for_each_thread) return Trial::not_made;

  const Backup backup(*memory.written());
  const std::int64_t piece = ceil_div(blocks, parts_for_each_core * team.size());
  LaunchMemory whole = memory.make_part();
  std::mutex mutex;
  std::atomic<bool> has_failed = false;
  team.share_range(
      blocks, piece, threads * nanoseconds_for_each_thread,
      [&](std::int64_t first, std::int64_t count) {
        LaunchMemory part = memory.make_part();
        const bool is_clean =
            CheckedGrid(code, config, arguments, part).try_blocks(first, count, has_failed);
        const std::scoped_lock lock(mutex);
        const bool is_apart = whole.absorb(part);
        if (!is_clean || !is_apart) has_failed = true;
      });
  if (!has_failed && !has_overlapping_views(whole)) {
    memory.absorb(whole);
    return Trial::passed;
  }
  for (const auto& [range, usage] : whole.usages()) {
    const audit::Footprint::Part part = usage.to_part();
    for (const Use use : {Use::write, Use::update}) backup.restore(part.bytes[use]);
  }
  return Trial::failed;
}

}  // namespace lanewise::cpu::check
