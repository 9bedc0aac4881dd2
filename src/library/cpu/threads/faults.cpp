#include "cpu/threads/faults.h"

#include <algorithm>
#include <memory>

namespace lanewise::cpu {

constexpr std::chrono::milliseconds time_for_owner{250};

void Faults::add(Submitter owner, std::exception_ptr error) {
  forget_reported(owner);
  if (has(owner)) return;
  const std::scoped_lock lock(mutex_);
  faults_.push_back({owner, std::move(error), std::chrono::steady_clock::now() + time_for_owner});
  is_empty_ = false;
}

void Faults::report() {
  if (is_empty_) return;
  std::unique_lock lock(mutex_);
  while (true) {
    const auto own = std::ranges::find(faults_, Submitter::current(), &Fault::owner);
    if (own != faults_.end()) {
      const std::exception_ptr error = own->error;
      faults_.erase(own);
      is_empty_ = faults_.empty();
      taken_.notify_all();
      std::rethrow_exception(error);
    }
    const auto other = std::ranges::find(faults_, false, &Fault::is_reported);
    if (other == faults_.end()) return;
    if (const auto until = other->owners_until; std::chrono::steady_clock::now() < until) {
      taken_.wait_until(lock, until);
      continue;
    }
    other->is_reported = true;
    // Earlier ones were reported longer ago, and their threads may have ended.
    std::rethrow_exception(faults_.erase(faults_.begin(), other)->error);
  }
}

bool Faults::find_unreported(Submitter owner) {
  const std::scoped_lock lock(mutex_);
  const auto own = std::ranges::find(faults_, owner, &Fault::owner);
  return own != faults_.end() && !own->is_reported;
}

void Faults::erase_reported(Submitter owner) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(faults_,
                [&](const Fault& each) { return each.owner == owner && each.is_reported; });
  is_empty_ = faults_.empty();
}

void Faults::reset_after_fork() {
  std::construct_at(&mutex_);
  std::construct_at(&taken_);
  std::erase_if(faults_, [](const Fault& each) { return each.owner != Submitter::current(); });
  is_empty_ = faults_.empty();
}

}  // namespace lanewise::cpu
