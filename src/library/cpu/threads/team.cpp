#include "cpu/threads/team.h"

#include <exception>

#include "cpu/threads/thread_pool.h"
#include "support/ieee_arithmetic.h"

namespace lanewise::cpu {
namespace {

class PartsJob final : public Job {
 public:
  PartsJob(std::int64_t count, double nanoseconds, const std::function<void(std::int64_t)>& part)
      : Job(count, Nanoseconds(nanoseconds)), part_(part) {}

  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  void run(Chunk chunk) noexcept override try {
    const IeeeArithmetic arithmetic;
    for (std::uint64_t i = 0; i < chunk.count; ++i) {
      part_(static_cast<std::int64_t>(chunk.first + i));
    }
  } catch (...) {
    if (!has_failed_.exchange(true)) failure_ = std::current_exception();
    cancel();
  }

  const std::function<void(std::int64_t)>& part_;
  std::atomic<bool> has_failed_ = false;
  std::exception_ptr failure_;
};

}  // namespace

int Team::size() const { return pool_.size(); }

void Team::share_parts(std::int64_t count, double nanoseconds,
                       const std::function<void(std::int64_t)>& part) {
  PartsJob job(count, nanoseconds, part);
  pool_.run(job, waiters_);
  job.rethrow_failure();
}

}  // namespace lanewise::cpu
