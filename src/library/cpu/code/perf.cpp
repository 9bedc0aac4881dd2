#include "cpu/code/perf.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstring>

#include "support/digest.h"
#include "support/fork_safe_mutex.h"
#include "support/settings.h"
#include "support/warn.h"

namespace lanewise::cpu {
namespace {

// Others can write to /tmp, so a link is not followed.
int append(const std::string& path, std::string_view bytes, int flags = 0) {
  const int file =
      open(path.c_str(), O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC | flags, 0600);
  if (file < 0 || write(file, bytes.data(), bytes.size()) < 0)
    warn(fmt::format("cannot write '{}': {}", path, std::strerror(errno)));
  return file;
}

// The rest follows the jitdump specification in Linux's tools/perf/Documentation.
std::string pack(const auto&... fields) {
  return (std::string() + ... + std::string(bytes_of(fields)));
}

std::uint64_t now() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1);
}

std::string record(std::uint32_t kind, const std::string& body) {
  return pack(kind, static_cast<std::uint32_t>(16 + body.size()), now()) + body;
}

void dump_lines(const Mapping& code, std::string_view kernel, const protocol::ImageLines& lines) {
  constexpr std::uint32_t magic = 0x4a695444, header_bytes = 40, code_load = 0, debug_info = 2;
  static auto& mutex = *new ForkSafeMutex;
  static pid_t started_in = 0;
  static std::uint64_t images = 0;
  const std::scoped_lock lock(mutex);
  const pid_t process = getpid();
  const std::string path = fmt::format("/tmp/jit-{}.dump", process);
  if (std::exchange(started_in, process) != process) {
    const int file =
        append(path, pack(magic, 1, header_bytes, EM_X86_64, 0, process, now(), std::uint64_t{0}),
               O_TRUNC);
    // perf learns of the file by this.
    if (mmap(nullptr, header_bytes, PROT_READ | PROT_EXEC, MAP_PRIVATE, file, 0) == MAP_FAILED)
      warn(fmt::format("cannot map '{}'", path));
    close(file);
  }
  const std::byte* start = code.begin() + lines.rows.front().offset;
  const std::uint64_t bytes = lines.rows.back().offset - lines.rows.front().offset;
  std::string rows = pack(start, lines.rows.size());
  for (std::size_t i = 0; i < lines.rows.size(); ++i) {
    const auto& row = lines.rows[std::min(i, lines.rows.size() - 2)];
    rows += pack(code.begin() + lines.rows[i].offset, row.line, 0) + lines.files[row.file] + '\0';
  }
  const std::string load = pack(process, gettid(), start, start, bytes, images++)
                               .append(kernel)
                               .append(1, '\0')
                               .append(reinterpret_cast<const char*>(start), bytes);
  close(append(path, record(debug_info, rows) + record(code_load, load)));
}

}  // namespace

void name_for_perf(const Mapping& code, std::string_view kernel,
                   const std::optional<protocol::ImageLines>& lines) {
  if (setting("LANEWISE_PERF_MAP") != "1") return;
  std::string line = fmt::format("{:x} {:x} {}", reinterpret_cast<std::uintptr_t>(code.begin()),
                                 code.size(), kernel);
  std::ranges::replace(line, '\n', ' ');
  // perf looks nowhere else.
  close(append(fmt::format("/tmp/perf-{}.map", getpid()), line + '\n'));
  if (lines && lines->rows.size() > 1) dump_lines(code, kernel, *lines);
}

}  // namespace lanewise::cpu
