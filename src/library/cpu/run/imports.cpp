#include "cpu/run/imports.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <bit>
#include <cstdlib>

#include "abi/grid_sync.h"
#include "abi/texture.h"
#include "cpu/check/hooks.h"
#include "cpu/code/symbols.h"
#include "cpu/fibers/fiber_block.h"
#include "cpu/os/clock.h"
#include "cpu/run/device_printf.h"
#include "cpu/run/device_runtime.h"
#include "cpu/run/private_totals.h"
#include "cpu/run/resident_block.h"
#include "cpu/run/warp_scheduler.h"
#include "lanewise/error.h"
#include "support/narrow_floats.h"

namespace lanewise::cpu {
namespace {

[[noreturn]] void trap() {
  Workspace::running()->set_failure(
      "it executed a trap" +
      Symbols::line_at(static_cast<const char*>(__builtin_return_address(0)) - 1));
  Workspace::running()->fail();
}

[[noreturn]] void fail_assertion(const char* condition, const char* file, unsigned line,
                                 const char* function) {
  Workspace::running()->set_failure(
      fmt::format("{}:{}: {}: assertion `{}` failed", file, line, function, condition));
  Workspace::running()->fail();
}

[[noreturn]] void fail_surface(int is_misaligned) {
  Workspace::running()->set_failure(
      is_misaligned ? "it accessed a surface at an x that is not a multiple of the access's size"
                    : "it accessed a place outside a surface");
  Workspace::running()->fail();
}

abi::MemoryKind memory_kind(const void* address) { return Workspace::running()->kind_of(address); }

// LLVM calls this where it must round to bfloat16 itself, as in an atomic, and older versions of
// libgcc lack it. The result is the low half of a floating-point register.
float round_to_bfloat16(float value) {
  return std::bit_cast<float>(std::uint32_t{BFloat16(value).bits});
}

void* find_in_runtime(std::string_view name) {
  const auto address = [](auto* function) { return reinterpret_cast<void*>(function); };
  if (name == abi::barrier) return address(FiberBlock::barrier);
  if (name == abi::warp_operation) return address(FiberBlock::warp_operation);
  if (name == abi::pause) return address(FiberBlock::pause);
  if (name == abi::poll) return address(FiberBlock::poll);
  if (name == abi::next_region) return address(next_region);
  if (name == abi::yield) return address(yield_to_other_blocks);
  if (name == protocol::grid_barrier_function) return address(wait_for_grid);
  if (name == protocol::is_cooperative_function) return address(is_cooperative);
  if (name == abi::trap) return address(trap);
  if (name == LANEWISE_FAIL_SURFACE) return address(fail_surface);
  if (name == abi::clock) return address(read_clock);
  if (name == abi::memory_kind) return address(memory_kind);
  if (name == abi::private_totals) return address(PrivateTotals::take);
  if (name == "vprintf") return address(device_printf);
  if (name == "__assertfail") return address(fail_assertion);
  if (name == "__truncsfbf2") return address(round_to_bfloat16);
  return find_in_device_runtime(name);
}

// Searching from this library finds its own SLEEF, even if the process holds another.
void* open_this_library() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(open_this_library), &library);
  return dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
}

}  // namespace

void* find_import(const std::string& name, bool is_checked) {
  if (void* hook = is_checked ? check::find_hook(name) : nullptr) return hook;
  if (void* address = find_in_runtime(name)) return address;
  static void* const library = open_this_library();
  if (void* address = dlsym(library, name.c_str())) return address;
  throw InternalError(fmt::format("a compiled kernel calls '{}', which no library defines", name));
}

}  // namespace lanewise::cpu
