#include "cache/kernel_binary.h"

namespace lanewise::cache {

MovedLines::MovedLines(std::span<const std::string> then, const protocol::KernelCode& now) {
  for (std::size_t i = 0; i < std::min(then.size(), now.lines.size()); ++i) {
    if (then[i] != now.lines[i]) moves_.emplace(then[i], now.lines[i]);
  }
}

void MovedLines::follow(std::string& text) const {
  // A path may hold ": " too.
  for (std::size_t end = 0; end < text.size();) {
    end = std::min(text.find(": ", end + 1), text.size());
    if (const auto move = moves_.find(std::string_view(text).substr(0, end));
        move != moves_.end()) {
      text.replace(0, end, move->second);
      return;
    }
  }
}

std::optional<std::string> MovedLines::object_to(std::string_view code) const {
  std::string changes;
  for (const auto& [then, now] : moves_) {
    if (code.find(then + '\0') != code.npos) changes += now + '\0';
  }
  return changes.empty() ? std::nullopt : std::optional(changes);
}

}  // namespace lanewise::cache
