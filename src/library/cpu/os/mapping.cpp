#include "cpu/os/mapping.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <system_error>

#include "lanewise/error.h"
#include "support/aligned_bytes.h"

namespace lanewise::cpu {
namespace {

// Linux puts nothing here unless it is asked to. The addresses are only wishes, so they reserve
// nothing, and one that is taken does no harm.
constexpr std::uintptr_t region_begin = std::uintptr_t{32} << 40;
constexpr std::uintptr_t region_bytes = std::uintptr_t{32} << 40;
constexpr std::size_t huge_page_bytes = 2 << 20;
// No power of two, or all mappings would meet in the same sets of the TLB.
constexpr std::size_t gap_bytes = (1 << 30) + huge_page_bytes + (68 << 10);

[[noreturn]] void fail(std::string_view action, std::size_t bytes, int error) {
  throw DeviceError(fmt::format("cannot {} {} bytes for a kernel: {}", action, bytes,
                                std::generic_category().message(error)));
}

}  // namespace

std::byte* map_apart(std::size_t bytes, int protection, int flags) {
  static std::atomic<std::uintptr_t> used = 0;
  const std::uintptr_t offset = used.fetch_add(align_up(bytes, huge_page_bytes) + gap_bytes);
  void* wish = reinterpret_cast<void*>(region_begin + offset % region_bytes);
  void* pages = mmap(wish, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
  return pages == MAP_FAILED ? nullptr : static_cast<std::byte*>(pages);
}

Mapping::Mapping(std::size_t bytes) : size_((bytes + guard_bytes - 1) / guard_bytes * guard_bytes) {
  const std::size_t total = size_ + 2 * guard_bytes;
  std::byte* pages = map_apart(total, PROT_NONE, MAP_NORESERVE);
  if (!pages) fail("map", bytes, errno);
  begin_ = pages + guard_bytes;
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

bool is_mapped(const void* address, std::size_t bytes) {
  const auto begin = reinterpret_cast<std::uintptr_t>(address);
  const std::size_t within_page = begin % getpagesize();
  return begin + bytes >= begin &&
         (msync(reinterpret_cast<void*>(begin - within_page), within_page + bytes, MS_ASYNC) == 0 ||
          errno != ENOMEM);
}

}  // namespace lanewise::cpu
