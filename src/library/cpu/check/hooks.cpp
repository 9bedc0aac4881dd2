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
  using CheckSite = protocol::CheckSite;

  static Actor actor(const CheckedGrid& grid, std::uint32_t site) {
    return {thread_id(grid.block_->index, grid.block_->fibers.running_rank()), site};
  }

  static std::uintptr_t access(std::uint32_t site, std::uintptr_t address, std::size_t bytes,
                               std::uintptr_t origin, std::uint32_t object) {
    CheckedGrid& grid = *running_grid;
    ++grid.memory_.accesses;
    const auto& [region, known_object, misalignment, reads, steering] = grid.shortcuts_[site];
    if (!region.holds(origin, 1) || !region.holds(address, bytes) || object != known_object ||
        (address & misalignment))
      return call<check_access, std::uintptr_t>(site, address, bytes, origin, object);
    if (reads) reads->set(address, bytes);
    if (steering) steering->set(address, bytes);
    return address;
  }

  [[gnu::noinline]] static std::uintptr_t check_access(CheckedGrid& grid, std::uint32_t number,
                                                       std::uintptr_t address, std::size_t bytes,
                                                       std::uintptr_t origin,
                                                       std::uint32_t object) {
    Request request{actor(grid, number), address, bytes, origin, object};
    const Region region =
        bytes == 0 ? Region{Space::local} : grid.bounds_.check(request, grid.block_->scratch);
    grid.races_.before_access(grid.block_->ordering, request, region);

    const CheckSite& site = grid.findings_.site(request.actor);
    Usage* usage = region.usage;
    const bool is_global = region.space == Space::global;
    // Outside `lanewise check`, even the rounding of atomic sums is the same in every run.
    if (site.effect == CheckSite::Effect::update && !audit::is_on())
      grid.memory_.may_repeat_verdict = false;
    if (!usage && (is_global || site.steers)) grid.memory_.may_repeat_verdict = false;
    if (is_global && site.scope != CheckSite::Scope::none &&
        site.effect != CheckSite::Effect::update && !site.seeds_swap)
      grid.memory_.signals = true;
    if (site.effect != CheckSite::Effect::read || site.scope != CheckSite::Scope::none)
      return request.address;
    if (region.space == Space::local || region.space == Space::constant) {
      grid.shortcuts_[number] = {region, object, site.alignment - 1U};
    } else if (usage && !usage->may_be_written && usage->was_initialized) {
      grid.shortcuts_[number] = {region, object, site.alignment - 1U, &usage->map_for(site),
                                 usage->steering_for(site)};
    }
    return request.address;
  }

  static void copies(CheckedGrid& grid, std::uint32_t groups_left) {
    grid.races_.wait_for_copies(grid.block_->ordering, actor(grid, 0).thread, groups_left);
  }

  static void unset(CheckedGrid& grid, std::uint32_t site, std::uint32_t declaration) {
    if (declaration == 0 || grid.findings_.site({0, declaration}).is_in_library) return;
    const Actor user = actor(grid, site);
    grid.findings_.add(Bug::uninitialized, user, {0, declaration}, [&] {
      return fmt::format(
          "use of an uninitialised local variable\n  by {}\n  which is declared at {}",
          grid.findings_.who(user), grid.findings_.line({0, declaration}));
    });
  }

  static void written(CheckedGrid& grid) {
    if (grid.races_.after_write()) grid.progress_.note_change();
  }

  static void fence(CheckedGrid& grid, std::uint32_t site) {
    const Actor fencing = actor(grid, site);
    const CheckSite::Scope scope = grid.findings_.site(fencing).scope;
    grid.ordering_.fence(grid.block_->ordering, fencing.thread, scope);
    grid.memory_.signals |= scope == CheckSite::Scope::device;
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
  if (name == abi::check_access) return reinterpret_cast<void*>(Hooks::access);
  if (name == abi::check_copies) return Hooks::address_of<Hooks::copies>();
  if (name == abi::check_unset) return Hooks::address_of<Hooks::unset>();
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
