#include "cpu/run/transfer.h"

#include <algorithm>
#include <cstring>

namespace lanewise::cpu {
namespace {

constexpr std::size_t piece_bytes = 256 << 10;

Nanoseconds time_to_move(std::size_t bytes) {
  constexpr double bytes_per_nanosecond = 20;
  return Nanoseconds(static_cast<double>(bytes) / bytes_per_nanosecond);
}

std::size_t items_in_piece(std::size_t item_bytes) {
  return std::max<std::size_t>(piece_bytes / item_bytes, 1);
}

// Calls `move(first, count)` for pieces of a range of items.
template <class Move>
class TransferJob final : public Job {
 public:
  TransferJob(std::size_t items, std::size_t item_bytes, Move move)
      : Job(ceil_div(items, items_in_piece(item_bytes)), time_to_move(items * item_bytes)),
        items_(items),
        piece_items_(items_in_piece(item_bytes)),
        move_(move) {}

 private:
  void run(Chunk chunk) noexcept override {
    const std::size_t first = chunk.first * piece_items_;
    move_(first, std::min(chunk.count * piece_items_, items_ - first));
  }

  std::size_t items_;
  std::size_t piece_items_;
  Move move_;
};

template <class Word>
void fill_words(const backend::FillCommand& fill, std::size_t first, std::size_t count) {
  const std::size_t step = fill.stride / sizeof(Word);
  auto* words = static_cast<Word*>(fill.to) + first * step;
  const auto word = static_cast<Word>(fill.word);
  if (step == fill.width) {
    std::fill_n(words, count * step, word);
  } else if (fill.width == 1) {
    for (std::size_t i = 0; i < count; ++i) words[i * step] = word;
  } else {
    for (std::size_t i = 0; i < count; ++i) std::fill_n(words + i * step, fill.width, word);
  }
}

void copy_box(const backend::CopyCommand& copy, ThreadPool& pool, Wakeup& waiters) {
  TransferJob job(copy.rows * copy.slices, copy.bytes, [&](std::size_t first, std::size_t count) {
    for (std::size_t row = first; row < first + count; ++row) {
      const auto offset = [&](backend::Pitch pitch) {
        return row / copy.rows * pitch.slice + row % copy.rows * pitch.row;
      };
      std::memmove(static_cast<std::byte*>(copy.to) + offset(copy.to_pitch),
                   static_cast<const std::byte*>(copy.from) + offset(copy.from_pitch), copy.bytes);
    }
  });
  pool.run(job, waiters);
}

}  // namespace

Nanoseconds expected_work(const backend::CopyCommand& copy) {
  return time_to_move(copy.bytes * copy.rows * copy.slices);
}

Nanoseconds expected_work(const backend::FillCommand& fill) {
  return time_to_move(fill.count * fill.stride);
}

void run_transfer(const backend::CopyCommand& copy, ThreadPool& pool, Wakeup& waiters) {
  if (copy.bytes == 0) return;
  if (copy.rows * copy.slices != 1) return copy_box(copy, pool, waiters);
  auto* to = static_cast<std::byte*>(copy.to);
  const auto* from = static_cast<const std::byte*>(copy.from);
  // A buffer may be read into, or written from, the host's view of the same memory.
  if (to < from + copy.bytes && from < to + copy.bytes) {
    std::memmove(to, from, copy.bytes);
    return;
  }
  TransferJob job(copy.bytes, 1, [=](std::size_t first, std::size_t count) {
    std::memcpy(to + first, from + first, count);
  });
  pool.run(job, waiters);
}

void run_transfer(const backend::FillCommand& fill, ThreadPool& pool, Wakeup& waiters) {
  if (fill.count == 0) return;
  const auto write = fill.word_bytes == 1   ? fill_words<std::uint8_t>
                     : fill.word_bytes == 2 ? fill_words<std::uint16_t>
                                            : fill_words<std::uint32_t>;
  TransferJob job(fill.count, fill.stride,
                  [&](std::size_t first, std::size_t count) { write(fill, first, count); });
  pool.run(job, waiters);
}

}  // namespace lanewise::cpu
