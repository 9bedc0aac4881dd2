#include "raw/memory.h"

#include <unordered_map>

#include "backend/shared_host.h"
#include "core/allocation.h"
#include "cpu/audit/errors.h"
#include "cpu/audit/host_accesses.h"
#include "cpu/os/mapping.h"
#include "window/watchdog.h"

namespace lanewise::raw {
namespace {

using core::Access;

struct Holdings {
  std::mutex mutex;
  std::unordered_map<const void*, std::shared_ptr<Block>> blocks;
  std::map<const std::byte*, std::shared_ptr<Block>> registered;
  std::unordered_map<int, std::size_t> device_bytes;  // by ordinal
};

// Never destroyed: a program's static objects free memory too.
Holdings& holdings() {
  static auto& instance = *new Holdings;
  return instance;
}

core::Allocation* find_allocation(const void* address) {
  for (const Device* device : Device::all()) {
    core::Allocation* found = Access::state(device->handle).backend().addresses().find(address);
    if (found && address != found->base + found->bytes) return found;
    if (!device->services) break;  // the CPU's devices have one map
  }
  return nullptr;
}

AnyBuffer allocate(const Device& device, std::size_t bytes, Memory memory, unsigned flags) {
  const bool may_exceed_device = memory != Memory::device && device.services;
  require(bytes <= (may_exceed_device ? PTRDIFF_MAX / 2 : device.properties().memory_bytes),
          Status::out_of_memory);
  core::DeviceState& state = Access::state(device.handle);
  const auto watched =
      device.is_audited && bytes != 0 ? cpu::audit::allocate(bytes, memory) : nullptr;
  AnyBuffer buffer = watched ? core::Allocation::adopt(state, watched.get(), bytes, watched, memory)
                             : state.allocate(bytes, memory);
  Access::allocation(buffer)->flags = flags;
  return buffer;
}

}  // namespace

std::optional<Place> locate(const void* address) {
  const core::Allocation* found = find_allocation(address);
  if (!found) return std::nullopt;
  return Place{*found->memory, found->ordinal, found->flags, found->base, found->bytes};
}

void* address_of(const AnyBuffer& variable) { return Access::address(variable); }

Block::Block(Device& device, std::size_t bytes, Memory memory, unsigned flags,
             std::shared_ptr<Pool> pool)
    : device(device), buffer(allocate(device, bytes, memory, flags)), pool(std::move(pool)) {
  Access::allocation(buffer)->ordinal = device.ordinal;
  device.warm_up();
  if (!this->pool) return;
  const std::uint64_t most = this->pool->most_bytes;
  require(most == 0 || this->pool->used + bytes <= most, Status::out_of_memory);
  const std::uint64_t used = this->pool->used += bytes;
  if (used > this->pool->most_used) this->pool->most_used = used;
}

Block::Block(Device& device, AnyBuffer buffer) : device(device), buffer(std::move(buffer)) {
  Access::allocation(this->buffer)->ordinal = device.ordinal;
}

Block::~Block() {
  window::release_all();
  cpu::audit::note_free(address());
  if (pool) pool->used -= buffer.size_bytes();
}

bool hand_out(const std::shared_ptr<Block>& block) {
  const std::scoped_lock lock(holdings().mutex);
  if (!holdings().blocks.emplace(block->address(), block).second) return false;
  holdings().device_bytes[block->device.ordinal] += block->buffer.size_bytes();
  if (const auto watched = cpu::audit::find_allocation(block->address())) {
    watched->is_owed = true;
    cpu::audit::guard(watched);
  }
  return true;
}

std::shared_ptr<Block> take_back(const void* address) {
  const std::scoped_lock lock(holdings().mutex);
  const auto held = holdings().blocks.extract(address);
  if (!held) {
    cpu::audit::check_not_freed(address, "second free of an allocation");
    return nullptr;
  }
  if (const auto watched = cpu::audit::find_allocation(address)) watched->is_owed = false;
  holdings().device_bytes[held.mapped()->device.ordinal] -= held.mapped()->buffer.size_bytes();
  return held.mapped();
}

void release_all(const Device& device) {
  std::vector<std::shared_ptr<Block>> released;  // they end after the lock
  const std::scoped_lock lock(holdings().mutex);
  const auto is_its = [&](const auto& entry) {
    return &entry.second->device == &device && released.emplace_back(entry.second);
  };
  std::erase_if(holdings().blocks, is_its);
  std::erase_if(holdings().registered, is_its);
  holdings().device_bytes[device.ordinal] = 0;
}

void release(void* address, bool is_pinned) {
  const std::optional<Place> place = locate(address);
  if (!place) cpu::audit::check_not_freed(address, "second free of an allocation");
  require(place && (place->memory == Memory::pinned) == is_pinned);
  const std::shared_ptr<Block> block = take_back(address);
  require(block != nullptr);
  block->device.synchronize();
}

std::size_t free_bytes(Device& device) {
  if (device.services) {
    trim(device);
    return device.services->free_bytes();
  }
  const std::scoped_lock lock(holdings().mutex);
  const std::size_t total = device.properties().memory_bytes;
  return total - std::min(total, holdings().device_bytes[device.ordinal]);
}

void trim(Device& device) { device.handle.trim(); }

std::shared_ptr<Block> adopt(Device& device, void* address, std::size_t bytes) {
  return std::make_shared<Block>(
      device, core::Allocation::adopt(Access::state(device.handle), address, bytes, nullptr,
                                      Memory::device));
}

void register_host(Device& device, void* address, std::size_t bytes, unsigned flags) {
  require(bytes != 0 && cpu::is_mapped(address, bytes));
  const auto* start = static_cast<const std::byte*>(address);
  const std::scoped_lock lock(holdings().mutex);
  const auto next = holdings().registered.lower_bound(start);
  require(next == holdings().registered.end() || next->first >= start + bytes,
          Status::already_registered);
  if (const std::optional<Place> place = locate(address)) {
    throw Refusal{holdings().blocks.contains(place->start) ? Status::invalid_value
                                                           : Status::already_registered};
  }
  std::shared_ptr<const void> registration;
  if (backend::Services* services = device.services) {
    services->register_host(address, bytes, flags);
    registration.reset(address, [services](void* range) { services->unregister_host(range); });
  }
  const AnyBuffer buffer = core::Allocation::adopt(Access::state(device.handle), address, bytes,
                                                   std::move(registration), Memory::pinned);
  Access::allocation(buffer)->flags = flags;
  holdings().registered.emplace(start, std::make_shared<Block>(device, buffer));
}

void unregister_host(void* address) {
  std::unique_lock lock(holdings().mutex);
  const auto held = holdings().registered.extract(static_cast<const std::byte*>(address));
  lock.unlock();
  require(!held.empty(), locate(address) ? Status::invalid_value : Status::not_registered);
  held.mapped()->device.synchronize();
}

void check_range(const Device& device, const void* address, std::size_t bytes, bool is_on_device) {
  if (const std::optional<Place> place = locate(address)) {
    const std::size_t offset = static_cast<const std::byte*>(address) - place->start;
    return require(bytes <= place->bytes - offset);
  }
  if (device.services && Access::state(device.handle).backend().can_reach(address)) return;
  cpu::audit::check_not_freed(address, "freed memory is given to the runtime");
  require(!is_on_device || backend::shares_host_memory());
  require(cpu::is_mapped(address, bytes) && !cpu::audit::find_allocation(address));
}

void note_write(const void* address, bool is_repeated) {
  core::Allocation* written = find_allocation(address);
  if (!written || !written->is_variable) return;
  ++written->host_writes;
  if (is_repeated) written->may_change_unseen = true;
}

void note_write(const Device& device, const backend::CopyCommand& copy) {
  note_write(copy.to, /*is_repeated=*/false);
  const core::Allocation* written = find_allocation(copy.to);
  if (!written || !written->value || copy.bytes != copy.total_bytes()) return;
  // Only the host's ordinary memory is sure to hold now what will be copied.
  if (locate(copy.from) ||
      (device.services && Access::state(device.handle).backend().can_reach(copy.from)))
    return;
  written->value->write(static_cast<std::byte*>(copy.to) - written->base,
                        {static_cast<const char*>(copy.from), copy.bytes});
}

}  // namespace lanewise::raw
