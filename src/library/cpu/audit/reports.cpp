#include "cpu/audit/reports.h"

#include <map>

#include "protocol/check_report.h"
#include "support/fork_safe_mutex.h"
#include "support/messages.h"
#include "support/settings.h"

namespace lanewise::cpu::audit {
namespace {

struct Log {
  const std::string path{setting(protocol::check_reports_setting)};
  std::map<std::string, std::uint64_t> repeats;
  ForkSafeMutex mutex{[this] { repeats.clear(); }};
};

Log& log() {
  static Log& instance = *new Log;
  return instance;
}

void send(const protocol::CheckReport& report) { send_message(log().path, report); }

}  // namespace

bool is_on() { return !log().path.empty(); }

void report(const std::string& key, const std::function<Report()>& make) {
  std::unique_lock lock(log().mutex);
  const auto [entry, is_new] = log().repeats.try_emplace(key, 0);
  entry->second += !is_new;
  lock.unlock();
  if (!is_new) return;
  const auto [kind, text, host, is_warning, kernel, line, calls] = make();
  protocol::CheckReport sent{key, 1, kind, is_warning, text, kernel, line, calls};
  for (const auto& [label, stack] : host) {
    sent.host.push_back({.label = label, .python = stack.python});
    for (const auto& [file, address] : stack.frames())
      sent.host.back().frames.push_back({file, address});
  }
  send(sent);
}

void announce() {
  static std::once_flag once;
  std::call_once(once, [] { send({}); });
}

void finish_reports() {
  const std::scoped_lock lock(log().mutex);
  for (auto& [key, repeats] : log().repeats) {
    if (repeats != 0) send({key, std::exchange(repeats, 0)});
  }
}

}  // namespace lanewise::cpu::audit
