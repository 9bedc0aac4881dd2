// Errors that nobody read, and whatever else is known only when the program ends.

#include "cpu/audit/errors.h"

#include <map>
#include <thread>

#include "cpu/audit/allocations.h"
#include "support/fork_safe_mutex.h"

namespace lanewise::cpu::audit {
namespace {

constexpr std::size_t most_errors = 1024;
const std::thread::id any_thread;

struct Unread {
  std::multimap<std::thread::id, Report> errors;
  bool has_new_failure = false;  // which the next dropped error stands for
  ForkSafeMutex mutex{[this] { errors.clear(); }};
};

Unread& unread() {
  static Unread& instance = *new Unread;
  return instance;
}

// This comes after the program's own destructors, which may free memory.
[[gnu::destructor]] void end_audit() {
  if (!is_on()) return;
  for (const auto& entry : unread().errors)
    report(entry.second.text + entry.second.host.front().second.key(),
           [&] { return entry.second; });
  report_leaks();
  finish_reports();
}

}  // namespace

void note_dropped_error(std::string error) {
  Report made{"unread-error",
              std::move(error) + " was returned and never read",
              {{"called", HostStack::here()}},
              /*is_warning=*/true};
  const std::scoped_lock lock(unread().mutex);
  const auto failure = unread().errors.find(any_thread);
  const bool is_explained =
      failure != unread().errors.end() &&
      (failure->second.kind == "fault" || std::exchange(unread().has_new_failure, false));
  if (!is_explained && unread().errors.size() < most_errors)
    unread().errors.emplace(std::this_thread::get_id(), std::move(made));
}

void note_failure(Report report) {
  const std::scoped_lock lock(unread().mutex);
  if (unread().errors.size() < most_errors) unread().errors.emplace(any_thread, std::move(report));
  unread().has_new_failure = true;
}

void note_error_read() {
  const std::scoped_lock lock(unread().mutex);
  unread().errors.erase(std::this_thread::get_id());
  unread().errors.erase(any_thread);
}

void check_not_freed(const void* address, const char* title) {
  const auto allocation = find_allocation(address);
  if (!allocation || !allocation->is_freed) return;
  Report made{"use-after-free",
              std::string(title) + "\n  at " +
                  allocation->place_of(reinterpret_cast<std::uintptr_t>(address)),
              {{"called", HostStack::here()}}};
  allocation->add_history(made);
  note_failure(std::move(made));
}

}  // namespace lanewise::cpu::audit
