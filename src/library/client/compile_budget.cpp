#include "client/compile_budget.h"

#include "support/settings.h"

namespace lanewise::protocol {
namespace {

constexpr std::chrono::milliseconds interval{50};
// Processor time does not depend on the machine's load, but a compiler that is blocked uses none.
constexpr int waiting_per_processor_time = 10;

[[noreturn]] void refuse(const std::string& spent, const char* setting) {
  throw CompileError(fmt::format(
      "the compiler was stopped after using over {}; runaway macros, templates, inlining or "
      "unrolling can cause this, and {} raises the limit",
      spent, setting));
}

}  // namespace

CompileBudget::CompileBudget(const CompilerProcess& process)
    : process_(process),
      max_time_(number_setting("LANEWISE_COMPILE_MAX_SECONDS", 60U)),
      max_bytes_(number_setting("LANEWISE_COMPILE_MAX_BYTES", std::size_t{4} << 30)),
      time_at_start_(process.processor_time()) {}

void CompileBudget::wait_for_reply() const {
  // Counting intervals leaves out the time for which the program is suspended.
  for (auto waited = interval; !process_.wait_until_readable(interval); waited += interval) {
    if (process_.resident_bytes() > max_bytes_) {
      refuse(fmt::format("{} MiB of memory", max_bytes_ >> 20), "LANEWISE_COMPILE_MAX_BYTES");
    }
    if (process_.processor_time() - time_at_start_ > max_time_ ||
        waited > max_time_ * waiting_per_processor_time) {
      refuse(fmt::format("{} s of compile time", max_time_.count()),
             "LANEWISE_COMPILE_MAX_SECONDS");
    }
  }
}

}  // namespace lanewise::protocol
