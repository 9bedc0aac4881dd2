// Allocations, and copies and fills of ranges.

#include "runtime/memory.h"

#include "driver/call.h"
#include "runtime/transfers.h"
#include "support/aligned_bytes.h"

using namespace lanewise;
using namespace lanewise::driver;

namespace {

void* allocate(size_t bytes, Memory memory, unsigned flags = 0) {
  require(bytes != 0);
  const std::shared_ptr<raw::Block> block = runtime::allocate(bytes, memory, flags);
  keep_with_context(&CUctx_st::blocks, block);
  return block->address();
}

raw::Place place_of(CUdeviceptr address, Status otherwise) {
  const std::optional<raw::Place> place = raw::locate(pointer(address));
  require(place.has_value(), otherwise);
  return *place;
}

template <cudaMemcpyKind kind>
cudaError_t copy(void* to, const void* from, size_t bytes) {
  return cudaMemcpy(to, from, bytes, kind);
}

template <cudaMemcpyKind kind>
cudaError_t copy_async(void* to, const void* from, size_t bytes, cudaStream_t stream) {
  return cudaMemcpyAsync(to, from, bytes, kind, stream);
}

// The runtime's name is overloaded.
cudaError_t attach(cudaStream_t stream, void* address, size_t bytes, unsigned flags) {
  return cudaStreamAttachMemAsync(stream, address, bytes, flags);
}

// An asynchronous call has one stream.
template <class Word, class... Stream>
CUresult fill_plane(CUdeviceptr to, size_t pitch, Word value, size_t width, size_t height,
                    Stream... stream) {
  return call([&] {
    if (width == 0 || height == 0) return;
    runtime::submit_fill({pointer(to), pitch, value, sizeof value, width, height}, {stream...});
  });
}

template <class Word, class... Stream>
CUresult fill(CUdeviceptr to, Word value, size_t count, Stream... stream) {
  return fill_plane(to, 0, value, count, 1, stream...);
}

template <class... Parameters>
CUresult lacks_sharing(Parameters...) {
  return call([] { lack("sharing memory or events with another process"); });
}

}  // namespace

LANEWISE_SAME(cuMemAllocAsync, cudaMallocAsync)
LANEWISE_SAME(cuMemFree, cudaFree)
LANEWISE_SAME(cuMemFreeAsync, cudaFreeAsync)
LANEWISE_SAME(cuMemFreeHost, cudaFreeHost)
LANEWISE_SAME(cuMemHostRegister, cudaHostRegister)
LANEWISE_SAME(cuMemHostUnregister, cudaHostUnregister)
LANEWISE_SAME(cuMemHostGetDevicePointer, cudaHostGetDevicePointer)
LANEWISE_SAME(cuMemHostGetFlags, cudaHostGetFlags)
LANEWISE_SAME(cuMemGetInfo, cudaMemGetInfo)
LANEWISE_SAME(cuStreamAttachMemAsync, attach)
LANEWISE_DEFINE(cuIpcGetMemHandle, lacks_sharing)
LANEWISE_DEFINE(cuIpcOpenMemHandle, lacks_sharing)
LANEWISE_DEFINE(cuIpcCloseMemHandle, lacks_sharing)
LANEWISE_DEFINE(cuIpcGetEventHandle, lacks_sharing)
LANEWISE_DEFINE(cuIpcOpenEventHandle, lacks_sharing)

#define LANEWISE_COPIES(name, kind) \
  LANEWISE_SAME(name, copy<kind>)   \
  LANEWISE_SAME(name##Async, copy_async<kind>)
LANEWISE_COPIES(cuMemcpy, cudaMemcpyDefault)
LANEWISE_COPIES(cuMemcpyHtoD, cudaMemcpyHostToDevice)
LANEWISE_COPIES(cuMemcpyDtoH, cudaMemcpyDeviceToHost)
LANEWISE_COPIES(cuMemcpyDtoD, cudaMemcpyDeviceToDevice)

#define LANEWISE_FILLS(bits)                     \
  LANEWISE_DEFINE(cuMemsetD##bits, fill)         \
  LANEWISE_DEFINE(cuMemsetD##bits##Async, fill)  \
  LANEWISE_DEFINE(cuMemsetD2D##bits, fill_plane) \
  LANEWISE_DEFINE(cuMemsetD2D##bits##Async, fill_plane)
LANEWISE_FILLS(8)
LANEWISE_FILLS(16)
LANEWISE_FILLS(32)

CUresult cuMemcpyPeer(CUdeviceptr to, CUcontext, CUdeviceptr from, CUcontext, size_t bytes) {
  return cuMemcpyDtoD(to, from, bytes);
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext, CUdeviceptr from, CUcontext, size_t bytes,
                           CUstream stream) {
  return cuMemcpyDtoDAsync(to, from, bytes, stream);
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  return call([&] { at(address) = number(allocate(address ? bytes : 0, Memory::device)); });
}

CUresult cuMemAllocPitch(CUdeviceptr* address, size_t* pitch, size_t row_bytes, size_t rows,
                         unsigned element_bytes) {
  return call([&] {
    require(address && (element_bytes == 4 || element_bytes == 8 || element_bytes == 16));
    at(pitch) = runtime::pitch_for(row_bytes);
    size_t bytes = 0;
    require(!__builtin_mul_overflow(*pitch, rows, &bytes), Status::out_of_memory);
    *address = number(allocate(bytes, Memory::device));
  });
}

CUresult cuMemAllocManaged(CUdeviceptr* address, size_t bytes, unsigned flags) {
  return call([&] {
    require(address && (flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST));
    *address = number(allocate(bytes, Memory::managed, flags));
  });
}

CUresult cuMemHostAlloc(void** address, size_t bytes, unsigned flags) {
  return call([&] {
    require(address && flags < 2 * CU_MEMHOSTALLOC_WRITECOMBINED);
    *address = bytes == 0 ? nullptr : allocate(bytes, Memory::pinned, flags);
  });
}

CUresult cuMemAllocHost(void** address, size_t bytes) { return cuMemHostAlloc(address, bytes, 0); }

CUresult cuMemGetAddressRange(CUdeviceptr* start, size_t* bytes, CUdeviceptr address) {
  return call([&] {
    const raw::Place place = place_of(address, Status::not_found);
    if (start) *start = number(place.start);
    if (bytes) *bytes = place.bytes;
  });
}

CUresult cuPointerGetAttribute(void* value, CUpointer_attribute attribute, CUdeviceptr address) {
  return call_anywhere([&] {
    const auto give = [&]<class T>(T answer) { at(static_cast<T*>(value)) = answer; };
    const raw::Place place = place_of(address, Status::invalid_value);
    switch (attribute) {
      case CU_POINTER_ATTRIBUTE_CONTEXT:
        return give(&context_on(raw::Device::at(place.ordinal)));
      case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        return give(place.memory == Memory::pinned ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
      case CU_POINTER_ATTRIBUTE_HOST_POINTER:
        require(place.memory != Memory::device);
        [[fallthrough]];
      case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
        return give(address);
      case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        return give(int{place.memory == Memory::managed});
      case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        return give(place.ordinal);
      case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        return give(place.start);
      case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        return give(place.bytes);
      case CU_POINTER_ATTRIBUTE_MAPPED:
        return give(1);
    }
    lack("that attribute of a pointer");
  });
}
