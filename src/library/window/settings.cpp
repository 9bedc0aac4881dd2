#include "window/settings.h"

#include "support/settings.h"

namespace lanewise::window {

Mode mode() {
  static const Mode chosen = [] {
    const std::string_view text = setting("LANEWISE_FUSE");
    if (text.empty() || text == "1") return Mode::automatic;
    if (text == "0") return Mode::off;
    if (text == "always") return Mode::always;
    throw UsageError(fmt::format("LANEWISE_FUSE is '{}'; use 0, 1 or always", text));
  }();
  return chosen;
}

bool is_logging() {
  const std::string_view wanted = setting("LANEWISE_FUSE_LOG");
  return !wanted.empty() && wanted != "0";
}

void log(std::string_view text) {
  if (is_logging()) fmt::print(stderr, "lanewise: {}\n", text);
}

}  // namespace lanewise::window
