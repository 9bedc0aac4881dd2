#include "cpu/run/cpu_queue.h"

#include <fmt/format.h>

#include <cstring>
#include <vector>

#include "cpu/run/run_grid.h"

namespace lanewise::cpu {
namespace {

using namespace std::chrono_literals;

// Work that ends this soon is done before the call returns. Handing it to a worker would cost more
// than the caller could gain, and would leave the caller's core out of it.
constexpr Nanoseconds longest_immediate_work = 100us;

struct CpuMarker final : backend::Marker {
  bool is_reached() const override { return sequence->has_reached(ticket); }
  void wait() const override { sequence->wait_for(ticket); }
  double milliseconds_since(const Marker& start) const override {
    const Clock::duration elapsed = time - static_cast<const CpuMarker&>(start).time;
    return std::chrono::duration<double, std::milli>(elapsed).count();
  }

  std::shared_ptr<TaskSequence> sequence;
  TaskSequence::Ticket ticket = 0;
  Clock::time_point time;
};

// Copies bytes, or zeroes them if there is no source.
class TransferJob final : public Job {
 public:
  TransferJob(void* to, const void* from, std::size_t bytes)
      : Job((bytes + piece_bytes - 1) / piece_bytes, expected(bytes)),
        to_(static_cast<std::byte*>(to)),
        from_(static_cast<const std::byte*>(from)),
        bytes_(bytes) {}

  static Nanoseconds expected(std::size_t bytes) {
    constexpr double bytes_per_nanosecond = 20;
    return Nanoseconds(static_cast<double>(bytes) / bytes_per_nanosecond);
  }

  bool overlaps() const { return from_ && to_ < from_ + bytes_ && from_ < to_ + bytes_; }

 private:
  static constexpr std::size_t piece_bytes = 256 << 10;

  void run(Chunk chunk) noexcept override {
    const std::size_t begin = chunk.first * piece_bytes;
    const std::size_t size = std::min(chunk.count * piece_bytes, bytes_ - begin);
    if (from_) {
      std::memcpy(to_ + begin, from_ + begin, size);
    } else {
      std::memset(to_ + begin, 0, size);
    }
  }

  std::byte* to_;
  const std::byte* from_;
  std::size_t bytes_;
};

class ArgumentCopy {
 public:
  explicit ArgumentCopy(std::span<const std::byte> bytes)
      : lines_(bytes.size() / sizeof(Line) + 1) {
    std::ranges::copy(bytes, reinterpret_cast<std::byte*>(lines_.data()));
  }

  const std::byte* data() const { return reinterpret_cast<const std::byte*>(lines_.data()); }

 private:
  struct alignas(64) Line {
    std::array<std::byte, 64> bytes;
  };

  std::vector<Line> lines_;
};

class CpuQueue final : public backend::Queue {
 public:
  explicit CpuQueue(Scheduler& scheduler)
      : scheduler_(scheduler), pool_(scheduler.pool()), sequence_(scheduler.open_sequence()) {}
  ~CpuQueue() override { scheduler_.close_sequence(sequence_); }

  void launch(const backend::Code& loaded, const LaunchConfig& config,
              std::span<const std::byte> arguments) override {
    const auto& code = static_cast<const CpuCode&>(loaded);
    if (!code.may_poll && is_short(code.expected_work(config)) &&
        sequence_->try_run_now([&] { run(code, config, arguments.data()); })) {
      return;
    }
    if (config.cooperative) check_blocks_fit(code, config);
    sequence_->submit(
        [this, &code, config, copy = ArgumentCopy(arguments)] { run(code, config, copy.data()); });
    // The last block needs this thread.
    if (config.cooperative) drain();
  }

  void copy(void* to, const void* from, std::size_t bytes) override { transfer(to, from, bytes); }
  void zero(void* to, std::size_t bytes) override { transfer(to, nullptr, bytes); }

  std::shared_ptr<backend::Marker> record(bool timed) override {
    auto marker = std::make_shared<CpuMarker>();
    marker->sequence = sequence_;
    if (timed) run_or_submit(true, [marker] { marker->time = Clock::now(); });
    marker->ticket = sequence_->last_ticket();
    return marker;
  }

  void wait(const std::shared_ptr<backend::Marker>& marker) override {
    if (!marker->is_reached()) sequence_->submit([marker] { marker->wait(); });
  }

  bool is_idle() override { return sequence_->has_reached(sequence_->last_ticket()); }
  void drain() override { sequence_->wait_for(sequence_->last_ticket()); }
  void report_fault() override { sequence_->rethrow_fault(); }

 private:
  bool is_short(Nanoseconds work) const { return work < longest_immediate_work * pool_.size(); }

  void run_or_submit(bool is_short, auto task) {
    if (!is_short || !sequence_->try_run_now(task)) sequence_->submit(std::move(task));
  }

  // Kernels after a fault would read unfinished results, so they are skipped until it is reported.
  void run(const CpuCode& code, const LaunchConfig& config, const std::byte* arguments) {
    if (!sequence_->has_fault()) run_grid(code, config, arguments, pool_, sequence_->audience());
  }

  void transfer(void* to, const void* from, std::size_t bytes) {
    if (bytes == 0) return;
    run_or_submit(is_short(TransferJob::expected(bytes)), [=, this] {
      TransferJob job(to, from, bytes);
      if (job.overlaps()) {
        std::memmove(to, from, bytes);
      } else {
        pool_.run(job, sequence_->audience());
      }
    });
  }

  void check_blocks_fit(const CpuCode& code, const LaunchConfig& config) const {
    if (config.grid.volume() <= pool_.size()) return;
    throw UsageError(
        fmt::format("kernel '{}': a cooperative launch of {} blocks needs as many CPU threads, but "
                    "there are {}",
                    code.name, config.grid.volume(), pool_.size()));
  }

  Scheduler& scheduler_;
  ThreadPool& pool_;
  std::shared_ptr<TaskSequence> sequence_;
};

}  // namespace

std::unique_ptr<backend::Queue> create_cpu_queue(Scheduler& scheduler) {
  return std::make_unique<CpuQueue>(scheduler);
}

}  // namespace lanewise::cpu
