#include "cpu/run/mapping.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <cerrno>
#include <system_error>

#include "lanewise/error.h"

namespace lanewise::cpu {
namespace {

[[noreturn]] void fail(std::string_view action, std::size_t bytes, int error) {
  throw DeviceError(fmt::format("cannot {} {} bytes for a kernel: {}", action, bytes,
                                std::generic_category().message(error)));
}

}  // namespace

Mapping::Mapping(std::size_t bytes) : size_((bytes + guard_bytes - 1) / guard_bytes * guard_bytes) {
  const std::size_t total = size_ + 2 * guard_bytes;
  void* pages = mmap(nullptr, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) fail("map", bytes, errno);
  begin_ = static_cast<std::byte*>(pages) + guard_bytes;
  if (mprotect(begin_, size_, PROT_READ | PROT_WRITE) != 0) {
    const int error = errno;
    munmap(pages, total);
    fail("map", bytes, error);
  }
}

Mapping::~Mapping() {
  if (begin_) munmap(begin_ - guard_bytes, size_ + 2 * guard_bytes);
}

void Mapping::make_executable() {
  if (mprotect(begin_, size_, PROT_READ | PROT_EXEC) != 0) fail("make executable", size_, errno);
  __builtin___clear_cache(reinterpret_cast<char*>(begin()), reinterpret_cast<char*>(end()));
}

}  // namespace lanewise::cpu
