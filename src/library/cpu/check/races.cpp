#include "cpu/check/races.h"

#include <fmt/format.h>

#include <cstring>

#include "abi/check.h"

namespace lanewise::cpu::check {
namespace {

using Effect = protocol::CheckSite::Effect;
using Scope = protocol::CheckSite::Scope;

// The tick of an asynchronous write, until its thread has waited for it.
constexpr Tick not_yet = UINT64_MAX;

// The narrowest scope that holds two different threads.
Scope scope_between(ThreadId a, ThreadId b) {
  if (warp_of(a) == warp_of(b)) return Scope::warp;
  return block_of(a) == block_of(b) ? Scope::block : Scope::device;
}

}  // namespace

void Races::before_access(Ordering::Block& block, const Request& request, const Region& region) {
  block_ = &block;
  request_ = request;
  region_ = region;
  site_ = &findings_.site(request.actor);
  unordered_writer_ = {};
  if (site_->effect != Effect::read) {
    const auto* bytes = reinterpret_cast<const std::byte*>(request.address);
    old_bytes_.assign(bytes, bytes + request.bytes);
  }
  if (region.space != Space::global && region.space != Space::shared) return;

  const bool is_shared = region.space == Space::shared;
  if (region.usage) note_usage(*region.usage);
  if (region.usage && !region.usage->may_be_written) return;
  if (is_shared && site_->is_asynchronous) {
    Ordering::Thread& thread = block.threads[rank_of(request.actor.thread)];
    thread.copies.push_back({request.address, request.bytes, thread.copy_groups});
  }
  if (site_->scope > Scope::warp && site_->effect != Effect::write) {
    ordering_.acquire(block, request.actor.thread, request.address, is_shared);
  }
  // Copies of structs include their padding, so any written part will do. CUB loads much that it
  // never uses.
  bool is_initialized = false;
  shadow_.for_each_cell(request.address, request.bytes,
                        [&](Cell cell) { is_initialized |= visit(cell); });
  if (is_shared && !is_initialized && site_->effect != Effect::write && !site_->is_in_library) {
    report_uninitialized();
  }
}

void Races::note_usage(Usage& usage) {
  const auto& [actor, address, bytes, origin, object] = request_;
  if (site_->effect != Effect::write && !site_->is_in_library &&
      !usage.is_any_initialized(address, bytes))
    report_uninitialized();
  usage.map_for(*site_).set(address, bytes);
  if (audit::ByteMap* steering = usage.steering_for(*site_)) steering->set(address, bytes);
  if (site_->effect != Effect::read) usage.note_write(address, bytes);
}

void Races::wait_for_copies(Ordering::Block& block, ThreadId thread, std::uint32_t groups_left) {
  Ordering::Thread& state = block.threads[rank_of(thread)];
  if (groups_left == abi::commit_copies) return void(++state.copy_groups);
  std::erase_if(state.copies, [&](const Ordering::Copy& copy) {
    if (groups_left != abi::all_copies && copy.group + groups_left >= state.copy_groups)
      return false;
    shadow_.for_each_cell(copy.address, copy.bytes, [&](Cell cell) {
      const Access write = cell.get(Slot::write);
      if (write.tick == not_yet && write.actor.thread == thread)
        cell.set(Slot::write, {write.actor, ordering_.now()});
    });
    return true;
  });
}

bool Races::after_write() {
  const auto* bytes = reinterpret_cast<const std::byte*>(request_.address);
  const bool has_changed = std::memcmp(bytes, old_bytes_.data(), old_bytes_.size()) != 0;
  // The order of two writes of one value cannot matter.
  if (has_changed && unordered_writer_) report_race(unordered_writer_);
  has_excused_writes_ |= !has_changed && unordered_writer_;
  // An update that changes nothing, such as a failed atomicCAS, has only read.
  if (site_->scope > Scope::warp && (has_changed || site_->effect == Effect::write)) {
    const ThreadId thread = request_.actor.thread;
    if (site_->releases) ordering_.fence(*block_, thread, site_->scope);
    ordering_.release(*block_, thread, request_.address, region_.space == Space::shared);
  }
  return has_changed;
}

// Blocks reuse the addresses of shared memory.
Access Races::recall(Cell cell, Slot slot) const {
  const Access access = cell.get(slot);
  const bool is_stale = region_.space == Space::shared &&
                        block_of(access.actor.thread) != block_of(request_.actor.thread);
  return is_stale ? Access{} : access;
}

bool Races::conflicts(const Access& earlier) {
  const ThreadId thread = request_.actor.thread;
  if (!earlier.actor || ordering_.plainly_follows(*block_, thread, earlier)) return false;
  const Site& other = findings_.site(earlier.actor);
  const Scope between = scope_between(thread, earlier.actor.thread);
  if (std::min(site_->scope, other.scope) < between)
    return !ordering_.follows(*block_, thread, earlier);
  if (between == Scope::warp && site_->is_volatile && other.is_volatile &&
      region_.space == Space::shared && !ordering_.follows(*block_, thread, earlier)) {
    findings_.add(Bug::lockstep, request_.actor, {}, [&] {
      return "volatile code relies on a warp running in step, which CUDA no longer promises" +
             describe_pair(earlier.actor);
    });
  }
  return false;
}

void Races::check(const Access& earlier) {
  if (conflicts(earlier)) report_race(earlier.actor);
}

// A marked write clears the marked reads, so those that remain have seen it.
bool Races::has_observed_marked_write(Cell cell) {
  return std::ranges::any_of(
      std::array{Slot::marked_read, Slot::other_marked_read}, [&](Slot slot) {
        const Access read = recall(cell, slot);
        return read.actor && ordering_.follows(*block_, request_.actor.thread, read);
      });
}

// Returns whether the cell had been written.
bool Races::visit(Cell cell) {
  const bool is_marked = site_->scope != Scope::none;
  const Access write = recall(cell, Slot::write);
  const Access marked_write = recall(cell, Slot::marked_write);
  if (write.tick == not_yet && site_->effect != Effect::write) {
    findings_.add(Bug::early_read, request_.actor, write.actor, [&] {
      return "read of an asynchronous copy before the wait for it" + describe_pair(write.actor);
    });
    return true;
  }
  for (const Access& earlier : {write, marked_write}) {
    if (!conflicts(earlier)) continue;
    const Site& other = findings_.site(earlier.actor);
    if (other.scope > Scope::warp && has_observed_marked_write(cell)) continue;
    if (site_->effect == Effect::write && other.effect == Effect::write) {
      unordered_writer_ = earlier.actor;
    } else {
      report_race(earlier.actor);
    }
  }
  if (site_->effect == Effect::read) {
    is_marked ? add_read(cell, Slot::marked_read, Slot::other_marked_read)
              : add_read(cell, Slot::read, Slot::other_read);
  } else {
    for (const Slot slot :
         {Slot::read, Slot::other_read, Slot::marked_read, Slot::other_marked_read}) {
      check(recall(cell, slot));
      if (!is_marked || slot >= Slot::marked_read) cell.clear(slot);
    }
    const bool is_later = site_->is_asynchronous && region_.space == Space::shared;
    cell.set(is_marked ? Slot::marked_write : Slot::write,
             {request_.actor, is_later ? not_yet : ordering_.now()});
    if (!is_marked) cell.clear(Slot::marked_write);
  }
  return write.actor || marked_write.actor;
}

void Races::add_read(Cell cell, Slot slot, Slot other_slot) {
  const ThreadId thread = request_.actor.thread;
  const auto distance = [&](const Access& read) {
    const bool matters = read.actor && !ordering_.plainly_follows(*block_, thread, read);
    return matters ? scope_between(thread, read.actor.thread) : Scope::none;
  };
  const Access last = recall(cell, slot);
  if (distance(last) > distance(recall(cell, other_slot))) cell.set(other_slot, last);
  cell.set(slot, {request_.actor, ordering_.now()});
}

std::string Races::describe_pair(Actor earlier) const {
  const Actor actor = request_.actor;
  return fmt::format("\n  {} by {} at {}\n  {} by {} at {}\n  at {}", findings_.what(earlier),
                     findings_.who(earlier), findings_.line(earlier), findings_.what(actor),
                     findings_.who(actor), findings_.line(actor),
                     region_.place_of(request_.address, request_.bytes));
}

void Races::report_race(Actor earlier) {
  const auto describe = [&] {
    return fmt::format("data race on {} memory{}", name_of(region_.space), describe_pair(earlier));
  };
  findings_.add(Bug::race, request_.actor, earlier, describe, request_.address);
}

void Races::report_uninitialized() {
  const auto describe = [&] {
    return fmt::format("{} of uninitialised {} memory\n  by {}\n  at {}",
                       findings_.what(request_.actor), name_of(region_.space),
                       findings_.who(request_.actor),
                       region_.place_of(request_.address, request_.bytes));
  };
  findings_.add(Bug::uninitialized, request_.actor, {}, describe, request_.address);
}

}  // namespace lanewise::cpu::check
