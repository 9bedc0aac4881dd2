#include "core/device_state.h"

#include <fmt/format.h>

#include "backend/status.h"
#include "cache/store.h"
#include "core/access.h"
#include "core/allocation.h"
#include "observe/host_range.h"

namespace lanewise::core {
namespace {

std::string make_id(const DeviceProperties& device) {
  if (device.kind == DeviceKind::cpu) return "cpu";
  return device.index < 0 ? device.architecture : fmt::format("cuda:{}", device.index);
}

}  // namespace

void StreamState::note_submitted(const AnyBuffer& written,
                                 std::span<const AnyBuffer> others) const {
  Allocation& allocation = *Access::allocation(written);
  ++allocation.host_writes;
  if (!queue->is_captured()) return;
  allocation.may_change_unseen = true;
  const auto buffers = std::make_shared<std::vector<AnyBuffer>>(others.begin(), others.end());
  buffers->push_back(written);
  queue->keep_for_capture(buffers);
}

DeviceState::DeviceState(std::unique_ptr<backend::Backend> backend)
    : backend_(std::move(backend)),
      properties_(backend_->properties()),
      id_(make_id(properties_)),
      pool_(*backend_),
      transfers_(backend_->create_queue()),
      default_stream_(create_stream()) {}

Device DeviceState::handle() const { return Access::wrap<Device>(const_cast<DeviceState*>(this)); }

std::shared_ptr<cache::Store> DeviceState::cache() {
  {
    std::scoped_lock lock(cache_mutex_);
    if (cache_) return cache_;
  }
  return cache::Store::default_store();
}

void DeviceState::set_cache(std::shared_ptr<cache::Store> store) {
  std::scoped_lock lock(cache_mutex_);
  cache_.swap(store);  // the old one ends after the lock
}

Stream DeviceState::open_stream(const std::shared_ptr<backend::Queue>& queue) {
  reclaimer_.add(queue);
  return Access::wrap<Stream>(std::make_shared<StreamState>(*this, queue, ++streams_created_));
}

AnyBuffer DeviceState::allocate(std::size_t bytes, Memory memory) {
  const std::shared_ptr<void> block = bytes == 0 ? nullptr : find_block(bytes, memory);
  return Allocation::adopt(*this, block.get(), bytes, block, memory);
}

std::shared_ptr<void> DeviceState::find_block(std::size_t bytes, Memory memory) {
  // A loop that makes temporaries faster than the device uses them has to wait at some point.
  backend_->release_unused();
  reclaimer_.collect(pool_.capacity());
  if (auto block = pool_.reuse(bytes, memory)) return block;
  if (auto block = pool_.allocate(bytes, memory)) return block;
  reclaimer_.collect(0);
  pool_.trim();
  if (auto block = pool_.allocate(bytes, memory)) return block;
  throw backend::Numbered<DeviceError>(
      backend::Status::out_of_memory,
      fmt::format("{} is out of memory: cannot allocate {} bytes", id_, bytes));
}

void DeviceState::trim() {
  backend_->release_unused();
  reclaimer_.collect();
  pool_.trim();
}

void DeviceState::copy_now(void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  observe::HostRange range("copy");
  if (range) range.describe("copy", fmt::format("{} bytes, to or from {}", bytes, id_));
  transfers_->copy({to, from, bytes});
  finish_transfer();
}

void DeviceState::zero_now(void* to, std::size_t bytes) {
  if (bytes == 0) return;
  observe::HostRange range("fill");
  if (range) range.describe("fill", fmt::format("{} bytes, on {}", bytes, id_));
  transfers_->fill({.to = to, .count = bytes});
  finish_transfer();
}

void DeviceState::finish_transfer() {
  transfers_->drain();
  transfers_->report_fault();
}

}  // namespace lanewise::core
