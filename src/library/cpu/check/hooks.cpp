#include "cpu/check/hooks.h"

#include <fmt/format.h>

#include "abi/check.h"
#include "abi/grid_sync.h"
#include "cpu/check/checked_grid.h"
#include "cpu/check/device_heap.h"
#include "cpu/os/clock.h"

namespace lanewise::cpu::check {

// The functions of abi/check.h, and those of abi/cpu.h that the checker must hear of.
struct Hooks {
  static Actor actor(const CheckedGrid& grid, std::uint32_t site) {
    return {thread_id(grid.block_->index, grid.block_->fibers.running_rank()), site};
  }

  static void access(CheckedGrid& grid, std::uint32_t site, std::uintptr_t address,
                     std::size_t bytes, std::uintptr_t origin, std::uint32_t object) {
    const Request request{actor(grid, site), address, bytes, origin, object};
    const Region region =
        bytes == 0 ? Region{Space::local} : grid.bounds_.check(request, grid.block_->scratch);
    grid.races_.before_access(grid.block_->ordering, request, region);
  }

  static void written(CheckedGrid& grid) {
    if (grid.races_.after_write()) grid.progress_.note_change();
  }

  static void fence(CheckedGrid& grid, std::uint32_t site) {
    const Actor fencing = actor(grid, site);
    grid.ordering_.fence(grid.block_->ordering, fencing.thread, grid.findings_.site(fencing).scope);
  }

  static void arrival(CheckedGrid& grid, std::uint32_t site, std::uint32_t taint) {
    grid.arrival_ = actor(grid, site);
    grid.arrival_taint_ = taint;
  }

  static std::uint32_t barrier(CheckedGrid& grid, abi::Op operation, std::uint32_t predicate) {
    return grid.block_->meetings.barrier(grid.arrival_, operation, predicate);
  }

  static std::uint64_t warp_operation(CheckedGrid& grid, abi::Op operation, std::uint32_t mask,
                                      std::uint64_t value, std::uint32_t lane,
                                      std::uint32_t clamp) {
    return grid.block_->meetings.warp_operation(
        grid.arrival_, {operation, mask, value, lane, clamp}, grid.arrival_taint_);
  }

  static std::uint32_t shuffled(CheckedGrid& grid) {
    return grid.block_->meetings.taint_of_result(actor(grid, 0).thread);
  }

  static void taint(CheckedGrid& grid, std::uint32_t site, std::uint32_t taint) {
    grid.block_->meetings.check_stored_value(actor(grid, site), taint);
  }

  static std::uint64_t iteration(CheckedGrid& grid, std::uint32_t site, std::uint64_t state,
                                 std::uint64_t previous) {
    const bool is_stuck = grid.progress_.token_for(state) == previous;
    grid.progress_.note_iteration(actor(grid, site), is_stuck);
    // Even a loop that reads plain memory must let the writer run, so that the race is seen.
    if (is_stuck) FiberBlock::pause(abi::polling_site);
    return grid.progress_.token_for(state);
  }

  // The checker finds deadlocks itself, and says more about them.
  static void poll(CheckedGrid&, const char*) { FiberBlock::poll(nullptr); }

  static int is_cooperative(CheckedGrid& grid) { return grid.config_.cooperative; }

  static void grid_barrier(CheckedGrid& grid) {
    grid.at_grid_sync_ = grid.arrival_;
    grid.block_->fibers.wait_for_grid();
  }

  static std::uint64_t clock(CheckedGrid& grid) {
    // A loop may wait for the time to pass, but those of cuda::barrier only pace themselves.
    if (!grid.findings_.site(grid.arrival_).is_in_library) grid.progress_.note_change();
    return read_clock();
  }

  static void free(CheckedGrid& grid, void* address) {
    if (!address) return;
    if (const auto range = device_heap::release(address)) {
      return grid.races_.forget(range->begin, range->end);
    }
    grid.findings_.stop(
        Bug::out_of_bounds, grid.arrival_,
        fmt::format("invalid free\n  by {}\n  of address {}, which is not allocated",
                    grid.findings_.who(grid.arrival_), address));
  }

  template <auto hook, class Result, class... Parameters>
  static Result call(Parameters... arguments) {
    CheckedGrid& grid = *running_grid;
    try {
      return hook(grid, arguments...);
    } catch (...) {
      grid.thrown_ = std::current_exception();
    }
    grid.workspace_.fail();
  }

  template <auto hook>
  static void* address_of() {
    return []<class Result, class... Parameters>(Result (*)(CheckedGrid&, Parameters...)) {
      return reinterpret_cast<void*>(&call<hook, Result, Parameters...>);
    }(hook);
  }
};

void* find_hook(std::string_view name) {
  if (name == abi::check_access) return Hooks::address_of<Hooks::access>();
  if (name == abi::check_written) return Hooks::address_of<Hooks::written>();
  if (name == abi::check_fence) return Hooks::address_of<Hooks::fence>();
  if (name == abi::check_arrival) return Hooks::address_of<Hooks::arrival>();
  if (name == abi::check_shuffled) return Hooks::address_of<Hooks::shuffled>();
  if (name == abi::check_taint) return Hooks::address_of<Hooks::taint>();
  if (name == abi::check_iteration) return Hooks::address_of<Hooks::iteration>();
  if (name == abi::barrier) return Hooks::address_of<Hooks::barrier>();
  if (name == abi::warp_operation) return Hooks::address_of<Hooks::warp_operation>();
  if (name == abi::poll) return Hooks::address_of<Hooks::poll>();
  if (name == abi::clock) return Hooks::address_of<Hooks::clock>();
  if (name == protocol::is_cooperative_function) return Hooks::address_of<Hooks::is_cooperative>();
  if (name == protocol::grid_barrier_function) return Hooks::address_of<Hooks::grid_barrier>();
  if (name == "free") return Hooks::address_of<Hooks::free>();
  if (name == "malloc") return reinterpret_cast<void*>(device_heap::allocate);
  return nullptr;
}

}  // namespace lanewise::cpu::check
