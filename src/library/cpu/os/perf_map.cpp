#include "cpu/os/perf_map.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include "support/warn.h"

namespace lanewise::cpu {

void name_for_perf(const Mapping& code, std::string_view kernel) {
  const char* setting = std::getenv("LANEWISE_PERF_MAP");
  if (!setting || std::string_view(setting) != "1") return;
  std::string line = fmt::format("{:x} {:x} {}", reinterpret_cast<std::uintptr_t>(code.begin()),
                                 code.size(), kernel);
  std::ranges::replace(line, '\n', ' ');
  line += '\n';
  // perf looks nowhere else. Others can write to that folder, so a link is not followed.
  const std::string path = fmt::format("/tmp/perf-{}.map", getpid());
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);
  if (file < 0 || write(file, line.data(), line.size()) < 0) {
    warn(fmt::format("cannot write '{}': {}", path, std::strerror(errno)));
  }
  if (file >= 0) close(file);
}

}  // namespace lanewise::cpu
