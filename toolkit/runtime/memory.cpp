// Allocations and pools.

#include "runtime/memory.h"

#include "backend/shared_host.h"
#include "raw/capture.h"
#include "support/aligned_bytes.h"

using namespace lanewise;
using namespace lanewise::runtime;
using raw::Block;
using raw::Pool;

namespace {

using Pools = Handles<Pool, Status::invalid_value>;

void* allocate_range(size_t bytes, Memory memory, unsigned flags = 0) {
  current_device();
  return bytes == 0 ? nullptr : allocate(bytes, memory, flags)->address();
}

cudaError_t release(void* address, bool is_pinned) {
  return call([&] {
    current_device();
    if (!address) return;
    raw::Capture::forbid_unsafe_call();
    raw::release(address, is_pinned);
  });
}

void allocate_in_order(void*& address, size_t bytes, std::shared_ptr<Pool> pool,
                       raw::Stream& stream) {
  address = nullptr;
  if (bytes == 0) return;
  raw::Device& device = raw::Device::at(pool->ordinal);
  if (stream.is_captured()) pool = device.graph_pool;
  const auto block = std::make_shared<Block>(device, bytes, Memory::device, 0, std::move(pool));
  stream.submit(raw::Allocate{block});
  address = block->address();
}

raw::Place place_in(const void* address, size_t bytes, Memory memory) {
  const std::optional<raw::Place> place = raw::locate(address);
  require(place && place->memory == memory);
  raw::check_range(current_device(), address, bytes, /*is_on_device=*/true);
  return *place;
}

// -1 for the host.
int ordinal_of(cudaMemLocation location) {
  require(location.type != cudaMemLocationTypeInvalid);
  return location.type == cudaMemLocationTypeDevice ? raw::Device::at(location.id).ordinal : -1;
}

void check_pool_attribute(cudaMemPoolAttr attribute, const void* value) {
  require(value && attribute >= cudaMemPoolReuseFollowEventDependencies &&
          attribute <= cudaMemPoolAttrUsedMemHigh);
}

}  // namespace

std::shared_ptr<Block> runtime::allocate(size_t bytes, Memory memory, unsigned flags) {
  raw::Device& device = current_device();
  raw::Capture::forbid_unsafe_call();
  auto block = std::make_shared<Block>(device, bytes, memory, flags);
  raw::hand_out(block);
  return block;
}

size_t runtime::pitch_for(size_t row_bytes) {
  const size_t pitch = align_up(row_bytes, 512);
  require(pitch >= row_bytes, Status::out_of_memory);
  return pitch;
}

cudaError_t cudaMalloc(void** address, size_t bytes) {
  return call([&] {
    at(address) = nullptr;
    *address = allocate_range(bytes, Memory::device);
  });
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* box, cudaExtent extent) {
  return call([&] {
    const size_t pitch = pitch_for(extent.width);
    size_t bytes = 0;
    require(!__builtin_mul_overflow(pitch, extent.height, &bytes) &&
                !__builtin_mul_overflow(bytes, extent.depth, &bytes),
            Status::out_of_memory);
    at(box) = {nullptr, pitch, extent.width, extent.height};
    box->ptr = allocate_range(bytes, Memory::device);
  });
}

cudaError_t cudaMallocPitch(void** address, size_t* pitch, size_t row_bytes, size_t rows) {
  cudaPitchedPtr box{};
  const cudaError_t error = cudaMalloc3D(address && pitch ? &box : nullptr, {row_bytes, rows, 1});
  if (error == cudaSuccess) std::tie(*address, *pitch) = std::pair(box.ptr, box.pitch);
  return error;
}

cudaError_t cudaMallocManaged(void** address, size_t bytes, unsigned flags) {
  return call([&] {
    require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost);
    at(address) = nullptr;
    *address = allocate_range(bytes, Memory::managed, flags);
  });
}

cudaError_t cudaHostAlloc(void** address, size_t bytes, unsigned flags) {
  return call([&] {
    require(flags < 2 * cudaHostAllocWriteCombined);
    at(address) = nullptr;
    *address = allocate_range(bytes, Memory::pinned, flags);
  });
}

cudaError_t cudaMallocHost(void** address, size_t bytes) {
  return cudaHostAlloc(address, bytes, 0);
}

cudaError_t cudaFree(void* address) { return release(address, /*is_pinned=*/false); }

cudaError_t cudaFreeHost(void* address) { return release(address, /*is_pinned=*/true); }

cudaError_t cudaHostRegister(void* address, size_t bytes, unsigned flags) {
  return call([&] {
    require(flags < 2 * cudaHostRegisterReadOnly);
    raw::register_host(current_device(), address, bytes, flags);
  });
}

cudaError_t cudaHostUnregister(void* address) {
  return call([&] {
    current_device();
    raw::unregister_host(address);
  });
}

cudaError_t cudaHostGetDevicePointer(void** on_device, void* on_host, unsigned flags) {
  return call([&] {
    const std::optional<raw::Place> place = raw::locate(on_host);
    require(flags == 0 && place && place->memory != Memory::device);
    at(on_device) = on_host;
  });
}

cudaError_t cudaHostGetFlags(unsigned* flags, void* address) {
  return call(
      [&] { at(flags) = place_in(address, 0, Memory::pinned).flags | cudaHostAllocMapped; });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* address) {
  return call([&] {
    void* same = const_cast<void*>(address);
    const std::optional<raw::Place> place = raw::locate(address);
    at(attributes) = {cudaMemoryTypeUnregistered, cudaInvalidDeviceId, nullptr, same};
    if (!place) return;
    const bool is_device = place->memory == Memory::device;
    const bool is_managed = place->memory == Memory::managed;
    const cudaMemoryType older =
        is_device || is_managed ? cudaMemoryTypeDevice : cudaMemoryTypeHost;
    *attributes = {is_managed ? cudaMemoryTypeManaged : older,
                   place->ordinal,
                   same,
                   is_device ? nullptr : same,
                   older,
                   is_managed};
  });
}

cudaError_t cudaMemGetInfo(size_t* free_bytes, size_t* total_bytes) {
  return call([&] {
    raw::Device& device = current_device();
    if (free_bytes) *free_bytes = raw::free_bytes(device);
    if (total_bytes) *total_bytes = device.properties().memory_bytes;
  });
}

// These three only concern where managed memory is, and the CPU has one place for it.
cudaError_t cudaMemPrefetchAsync(const void* address, size_t bytes, cudaMemLocation location,
                                 unsigned flags, cudaStream_t stream) {
  return call([&] {
    const raw::Stream& queue = stream_at(stream);
    const int target = ordinal_of(location);
    require(flags == 0);
    place_in(address, bytes, Memory::managed);
    if (!queue.device.services || queue.is_captured()) return;
    queue.device.services->prefetch(address, bytes, target, queue.native_handle());
  });
}

cudaError_t cudaMemAdvise(const void* address, size_t bytes, cudaMemoryAdvise advice,
                          cudaMemLocation location) {
  return call([&] {
    require(advice >= cudaMemAdviseSetReadMostly && advice <= cudaMemAdviseUnsetAccessedBy);
    place_in(address, bytes, Memory::managed);
    const bool has_place =
        advice > cudaMemAdviseUnsetReadMostly && advice != cudaMemAdviseUnsetPreferredLocation;
    const int target = has_place ? ordinal_of(location) : -1;
    if (backend::Services* services = current_device().services) {
      services->advise(address, bytes, advice, target);
    }
  });
}

cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void* address, size_t bytes,
                                     unsigned flags) {
  return call([&] {
    stream_at(stream);
    require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost ||
            flags == cudaMemAttachSingle);
    place_in(address, bytes, Memory::managed);
  });
}

cudaError_t cudaMallocAsync(void** address, size_t bytes, cudaStream_t stream) {
  return call([&] {
    raw::Stream& queue = stream_at(stream);
    allocate_in_order(at(address), bytes, queue.device.current_pool(), queue);
  });
}

cudaError_t cudaMallocFromPoolAsync(void** address, size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream) {
  return call([&] { allocate_in_order(at(address), bytes, Pools::at(pool), stream_at(stream)); });
}

cudaError_t cudaFreeAsync(void* address, cudaStream_t stream) {
  return call([&] {
    raw::Stream& queue = stream_at(stream);
    if (!address) return;
    require(place_in(address, 0, Memory::device).start == address);
    queue.submit(raw::Release{address});
  });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return call([&] { at(pool) = Pools::add<cudaMemPool_t>(raw::Device::at(device).default_pool); });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int device) {
  return call(
      [&] { at(pool) = Pools::add<cudaMemPool_t>(raw::Device::at(device).current_pool()); });
}

cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t pool) {
  return call([&] {
    require(Pools::at(pool)->ordinal == device);
    raw::Device::at(device).set_current_pool(Pools::at(pool));
  });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return call([&] {
    require(at(properties).allocType != cudaMemAllocationTypeInvalid);
    if (properties->handleTypes != cudaMemHandleTypeNone) lack("a pool that processes share");
    const int ordinal = ordinal_of(properties->location);
    if (ordinal < 0 || properties->allocType != cudaMemAllocationTypePinned) {
      lack("a pool of host or managed memory");
    }
    at(pool) = Pools::add<cudaMemPool_t>(std::make_shared<Pool>(ordinal, properties->maxSize));
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return call([&] {
    raw::Device& device = raw::Device::at(Pools::at(pool)->ordinal);
    require(Pools::at(pool) != device.default_pool);
    if (Pools::take(pool) == device.current_pool()) device.set_current_pool(device.default_pool);
  });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return call([&] {
    const std::shared_ptr<Pool> counts = Pools::at(pool);
    check_pool_attribute(attribute, value);
    if (attribute < cudaMemPoolAttrReleaseThreshold) {
      *static_cast<int*>(value) = static_cast<int>(counts->settings.at(attribute));
      return;
    }
    const bool is_high =
        attribute == cudaMemPoolAttrReservedMemHigh || attribute == cudaMemPoolAttrUsedMemHigh;
    *static_cast<std::uint64_t*>(value) = attribute == cudaMemPoolAttrReleaseThreshold
                                              ? counts->settings.at(attribute)
                                          : is_high ? counts->most_used
                                                    : counts->used;
  });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return call([&] {
    const std::shared_ptr<Pool> counts = Pools::at(pool);
    check_pool_attribute(attribute, value);
    if (attribute < cudaMemPoolAttrReleaseThreshold) {
      counts->settings.at(attribute) = *static_cast<int*>(value) != 0;
    } else if (attribute == cudaMemPoolAttrReleaseThreshold) {
      counts->settings.at(attribute) = *static_cast<std::uint64_t*>(value);
    } else {
      require((attribute == cudaMemPoolAttrReservedMemHigh ||
               attribute == cudaMemPoolAttrUsedMemHigh) &&
              *static_cast<std::uint64_t*>(value) == 0);
      counts->most_used = counts->used.load();
    }
  });
}

cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const cudaMemAccessDesc* accesses,
                                 size_t count) {
  return call([&] {
    const raw::Device& owner = raw::Device::at(Pools::at(pool)->ordinal);
    for (const auto& [location, flags] : std::span(&at(accesses), count)) {
      if (flags != cudaMemAccessFlagsProtNone) raw::Device::at(ordinal_of(location)).reach(owner);
    }
  });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t /*bytes_to_keep*/) {
  return call([&] { raw::trim(raw::Device::at(Pools::at(pool)->ordinal)); });
}

cudaError_t cudaDeviceGetGraphMemAttribute(int device, cudaGraphMemAttributeType attribute,
                                           void* value) {
  return call([&] {
    const Pool& pool = *raw::Device::at(device).graph_pool;
    require(attribute <= cudaGraphMemAttrReservedMemHigh);
    const bool is_high =
        attribute == cudaGraphMemAttrUsedMemHigh || attribute == cudaGraphMemAttrReservedMemHigh;
    at(static_cast<std::uint64_t*>(value)) = is_high ? pool.most_used : pool.used;
  });
}

cudaError_t cudaDeviceGraphMemTrim(int device) {
  return call([&] { raw::trim(raw::Device::at(device)); });
}

cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t*, void*) { return lacking(__func__); }
cudaError_t cudaIpcOpenMemHandle(void**, cudaIpcMemHandle_t, unsigned) { return lacking(__func__); }
cudaError_t cudaIpcCloseMemHandle(void*) { return lacking(__func__); }

// Our headers for PyTorch's extensions call this.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] void lanewiseShareHostMemory() {
  lanewise::backend::share_host_memory();
}
