#include "cpu/threads/split.h"

#include <cmath>

namespace lanewise::cpu {
namespace {

using namespace std::chrono_literals;

// Starting a chunk takes some tens of nanoseconds, and more if other threads take from its share.
constexpr Nanoseconds least_chunk_work = 600ns;
// Items may differ widely in their work, so a long share is taken in many chunks.
constexpr Nanoseconds usual_chunk_work = 5us;
constexpr std::uint64_t chunks_in_long_share = 32;

std::uint64_t count_units(std::uint64_t count, std::uint64_t unit) {
  return unit > 1 ? (count + unit - 1) / unit : count;
}

}  // namespace

int Sharing::threads_for(std::uint64_t count, Nanoseconds expected_work, int pool_size) const {
  if (threads == 0 && expected_work < least_shared_work(pool_size)) return 1;
  const std::uint64_t allowed = threads > 0 ? std::min(threads, pool_size) : pool_size;
  return static_cast<int>(std::min(allowed, count_units(count, chunk_size)));
}

Split::Split(std::uint64_t count, Nanoseconds expected_work, int threads, Sharing sharing)
    : unit_(std::max(sharing.chunk_size, 1)),
      shares_(sharing.in_order ? 1 : std::min(threads, most_shares)) {
  if (sharing.chunk_size > 0 || threads == 1) {
    least_size_ = most_size_ = sharing.chunk_size > 0 ? unit_ : count;
    return;
  }
  const auto items_for = [&](Nanoseconds work) {
    const double part = std::min(work / expected_work, 1.0 / threads);
    return static_cast<std::uint64_t>(std::max(1.0, std::ceil(part * static_cast<double>(count))));
  };
  least_size_ = items_for(least_chunk_work);
  most_size_ = std::max(items_for(usual_chunk_work), count / threads / chunks_in_long_share);
  if (sharing.is_fine) most_size_ = least_size_;
  least_stolen_ = static_cast<std::uint32_t>(items_for(least_stolen_work) - 1);
  is_short_ = expected_work <= threads * least_stolen_work;
  part_ = 0.75F * static_cast<float>(shares_) / static_cast<float>(threads);
}

std::uint64_t Split::share_size(std::uint64_t count, int share) const {
  return unit_ * ((count_units(count, unit_) + (shares_ - 1 - share)) / shares_);
}

}  // namespace lanewise::cpu
