#include "cpu/code/symbols.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "support/fork_safe_mutex.h"

namespace lanewise::cpu {

enum class DebuggerAction : std::uint32_t { none, add, remove };

struct DebuggerList {
  std::uint32_t version = 1;
  DebuggerAction action = DebuggerAction::none;
  Symbols::Entry* subject = nullptr;
  Symbols::Entry* first = nullptr;
};

// A debugger finds these by name, and stops in the function. Other compilers in the process have
// their own.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
[[gnu::visibility("protected")]] DebuggerList __jit_debug_descriptor;
[[gnu::visibility("protected"), gnu::noinline]] void __jit_debug_register_code() {
  asm volatile("" ::: "memory");
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace {

struct Known {
  ForkSafeMutex mutex;
  std::set<const Symbols*> all;
};

Known& known() {
  static Known& instance = *new Known;
  return instance;
}

void tell_debugger(DebuggerAction action, Symbols::Entry& entry) {
  __jit_debug_descriptor.action = action;
  __jit_debug_descriptor.subject = &entry;
  __jit_debug_register_code();
}

}  // namespace

Symbols::Symbols(const Mapping& image, protocol::ImageLines lines)
    : image_(image), lines_(std::move(lines)) {
  std::uintptr_t address = 0;
  std::memcpy(&address, &lines_.object[lines_.address_place], sizeof address);
  address += reinterpret_cast<std::uintptr_t>(image.begin());
  std::memcpy(&lines_.object[lines_.address_place], &address, sizeof address);

  const std::scoped_lock lock(known().mutex);
  known().all.insert(this);
  entry_ = {std::exchange(__jit_debug_descriptor.first, &entry_), nullptr, lines_.object.data(),
            lines_.object.size()};
  if (entry_.next) entry_.next->previous = &entry_;
  tell_debugger(DebuggerAction::add, entry_);
}

Symbols::~Symbols() {
  const std::scoped_lock lock(known().mutex);
  known().all.erase(this);
  (entry_.previous ? entry_.previous->next : __jit_debug_descriptor.first) = entry_.next;
  if (entry_.next) entry_.next->previous = entry_.previous;
  tell_debugger(DebuggerAction::remove, entry_);
}

std::string Symbols::line_at(const void* instruction) {
  const std::scoped_lock lock(known().mutex);
  for (const Symbols* symbols : known().all) {
    if (!symbols->image_.contains(instruction)) continue;
    const auto& rows = symbols->lines_.rows;
    const auto after = std::ranges::upper_bound(
        rows, static_cast<const std::byte*>(instruction) - symbols->image_.begin(), {},
        &protocol::ImageLines::Row::offset);
    if (after == rows.begin() || after == rows.end()) break;
    return fmt::format(" at {}:{}", symbols->lines_.files[std::prev(after)->file],
                       std::prev(after)->line);
  }
  return "";
}

}  // namespace lanewise::cpu
