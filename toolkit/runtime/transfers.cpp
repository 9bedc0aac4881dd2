#include "runtime/transfers.h"

#include "runtime/arrays.h"
#include "runtime/registration.h"

namespace lanewise::runtime {
namespace {

// The stream of an asynchronous call.
using Async = std::optional<cudaStream_t>;
constexpr Async synchronous;

size_t multiply_add(size_t a, size_t b, size_t c) {
  size_t result = 0;
  require(!__builtin_mul_overflow(a, b, &result) && !__builtin_add_overflow(result, c, &result));
  return result;
}

struct Side {
  std::byte* address;
  backend::Pitch pitch;
};

// `box` and `corner` count bytes along x.
Side locate_side(cudaPitchedPtr memory, cudaPos corner, cudaExtent box, bool is_on_device) {
  const bool has_rows = box.height > 1 || box.depth > 1 || corner.y != 0 || corner.z != 0;
  require(!has_rows || multiply_add(1, corner.x, box.width) <= memory.pitch, Status::invalid_pitch);
  require((box.depth == 1 && corner.z == 0) ||
          multiply_add(1, corner.y, box.height) <= memory.ysize);
  const backend::Pitch pitch{memory.pitch, multiply_add(memory.pitch, memory.ysize, 0)};
  const auto offset = [&](size_t x, size_t y, size_t z) {
    return multiply_add(z, pitch.slice, multiply_add(y, pitch.row, x));
  };
  const size_t start = offset(corner.x, corner.y, corner.z);
  raw::check_range(current_device(), memory.ptr,
                   multiply_add(1, start, offset(box.width, box.height - 1, box.depth - 1)),
                   is_on_device);
  return {static_cast<std::byte*>(memory.ptr) + start, pitch};
}

Side locate_side(cudaArray_t array, cudaPitchedPtr memory, cudaPos corner, cudaExtent box,
                 bool is_on_device) {
  require((array != nullptr) != (memory.ptr != nullptr));
  if (!array) return locate_side(memory, corner, box, is_on_device);
  const std::shared_ptr<cudaArray> texels = array_at(array);
  corner.x = multiply_add(corner.x, texels->layout.texel_bytes(), 0);
  memory = {texels->memory.address(), texels->layout.row_bytes(), 0, texels->layout.rows()};
  require(multiply_add(1, corner.x, box.width) <= memory.pitch &&
          multiply_add(1, corner.y, box.height) <= memory.ysize);
  return locate_side(memory, corner, box, /*is_on_device=*/true);
}

bool is_empty(cudaExtent extent) { return !extent.width || !extent.height || !extent.depth; }

void submit(const raw::Work& work, std::any description, Async stream) {
  if (stream) return stream_at(*stream).submit(work, std::move(description));
  stream_at(nullptr).transfer(work);
}

void copy(const cudaMemcpy3DParms& parameters, Async stream) {
  const raw::Stream& queue = stream_at(stream.value_or(nullptr));
  const backend::CopyCommand command = describe_copy(parameters);
  if (command.bytes == 0) return;
  submit(command, queue.is_captured() ? std::any(parameters) : std::any(), stream);
}

cudaError_t copy(Async stream, const auto& describe) {
  return call([&] { copy(describe(), stream); });
}

cudaMemcpy3DParms plane_copy(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                             size_t row_bytes, size_t rows, cudaMemcpyKind kind) {
  require(row_bytes <= std::min(to_pitch, from_pitch) || rows <= 1, Status::invalid_pitch);
  return {.srcPtr = {const_cast<void*>(from), from_pitch, row_bytes, rows},
          .dstPtr = {to, to_pitch, row_bytes, rows},
          .extent = {row_bytes, rows, 1},
          .kind = kind};
}

size_t in_texels(size_t bytes, cudaArray_const_t array) {
  const size_t texel_bytes = array_at(array)->layout.texel_bytes();
  require(bytes % texel_bytes == 0);
  return bytes / texel_bytes;
}

cudaMemcpy3DParms to_array(cudaMemcpy3DParms plane, cudaArray_t array, size_t x, size_t y) {
  plane.dstArray = array;
  plane.dstPos = {in_texels(x, array), y, 0};
  if (!plane.srcArray) plane.extent.width = in_texels(plane.extent.width, array);
  return plane;
}

cudaMemcpy3DParms from_array(cudaMemcpy3DParms plane, cudaArray_const_t array, size_t x, size_t y) {
  plane.srcArray = const_cast<cudaArray_t>(array);
  plane.srcPos = {in_texels(x, array), y, 0};
  plane.extent.width = in_texels(plane.extent.width, array);
  return plane;
}

// A range of an array is the rest of one row, whole rows, and the start of another.
cudaError_t copy_array_range(cudaArray_const_t array, size_t x, size_t y, const void* memory,
                             size_t bytes, cudaMemcpyKind kind, bool is_to_array, Async stream) {
  return call([&] {
    const backend::TexelLayout layout = array_at(array)->layout;
    const size_t row_bytes = layout.row_bytes();
    require(x < row_bytes &&
            multiply_add(y, row_bytes, multiply_add(1, x, bytes)) <= row_bytes * layout.rows());
    auto* next = static_cast<std::byte*>(const_cast<void*>(memory));
    while (bytes != 0) {
      const size_t width = std::min(bytes, row_bytes - x);
      const size_t rows = width == row_bytes ? bytes / row_bytes : 1;
      const cudaMemcpy3DParms plane =
          plane_copy(is_to_array ? nullptr : next, width, is_to_array ? next : nullptr, width,
                     width, rows, kind);
      copy(is_to_array ? to_array(plane, const_cast<cudaArray_t>(array), x, y)
                       : from_array(plane, array, x, y),
           stream);
      next += width * rows;
      bytes -= width * rows;
      x = 0;
      y += rows;
    }
  });
}

cudaMemcpy3DParms peer_copy(const cudaMemcpy3DPeerParms* copy) {
  raw::Device::at(at(copy).srcDevice);
  raw::Device::at(copy->dstDevice);
  return {copy->srcArray, copy->srcPos, copy->srcPtr, copy->dstArray,
          copy->dstPos,   copy->dstPtr, copy->extent, cudaMemcpyDeviceToDevice};
}

cudaMemcpy3DParms peer_copy(void* to, int to_device, const void* from, int from_device,
                            size_t bytes) {
  raw::Device::at(to_device);
  raw::Device::at(from_device);
  return range_copy(to, from, bytes, cudaMemcpyDeviceToDevice);
}

cudaError_t fill(cudaPitchedPtr to, int byte, cudaExtent box, Async stream) {
  return call([&] {
    stream_at(stream.value_or(nullptr));
    if (is_empty(box)) return;
    const Side side = locate_side(to, {}, box, /*is_on_device=*/true);
    if (box.height == to.ysize) box = {box.width, box.height * box.depth, 1};
    for (size_t slice = 0; slice < box.depth; ++slice) {
      const cudaMemsetParams plane{side.address + slice * side.pitch.slice,
                                   to.pitch,
                                   static_cast<unsigned char>(byte),
                                   1,
                                   box.width,
                                   box.height};
      submit_fill(plane, stream);
    }
  });
}

std::byte* within_symbol(const void* symbol, size_t bytes, size_t offset, bool is_written) {
  const AnyBuffer storage = variable_at(symbol);
  require(multiply_add(1, offset, bytes) <= storage.size_bytes());
  if (is_written && storage.is_read_only()) {
    throw raw::Refusal{Status::invalid_symbol, "a const variable cannot be written"};
  }
  return static_cast<std::byte*>(raw::address_of(storage)) + offset;
}

}  // namespace

backend::CopyCommand describe_copy(const cudaMemcpy3DParms& copy) {
  if (static_cast<unsigned>(copy.kind) > cudaMemcpyDefault) refuse(cudaErrorInvalidMemcpyDirection);
  if (is_empty(copy.extent)) return {};
  cudaExtent box = copy.extent;
  if (cudaArray_t array = copy.srcArray ? copy.srcArray : copy.dstArray) {
    box.width = multiply_add(box.width, array_at(array)->layout.texel_bytes(), 0);
  }
  const bool is_within = copy.kind == cudaMemcpyDeviceToDevice;
  const Side to = locate_side(copy.dstArray, copy.dstPtr, copy.dstPos, box,
                              is_within || copy.kind == cudaMemcpyHostToDevice);
  const Side from = locate_side(copy.srcArray, copy.srcPtr, copy.srcPos, box,
                                is_within || copy.kind == cudaMemcpyDeviceToHost);
  if (box.height == 1 && box.depth == 1) return {to.address, from.address, box.width};
  return {to.address, from.address, box.width, box.height, box.depth, to.pitch, from.pitch};
}

backend::FillCommand describe_fill(const cudaMemsetParams& fill) {
  const auto [to, pitch, word, word_bytes, width, height] = fill;
  require((word_bytes == 1 || word_bytes == 2 || word_bytes == 4) && width != 0 && height != 0);
  require((reinterpret_cast<std::uintptr_t>(to) | (height > 1 ? pitch : 0)) % word_bytes == 0);
  locate_side({to, pitch}, {}, {multiply_add(width, word_bytes, 0), height, 1}, true);
  if (height == 1) return {to, word, word_bytes, width, word_bytes};
  return {to, word, word_bytes, height, pitch, width};
}

void submit_fill(const cudaMemsetParams& fill, Async stream) {
  submit(describe_fill(fill), fill, stream);
}

cudaMemcpy3DParms range_copy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return plane_copy(to, bytes, from, bytes, bytes, 1, kind);
}

cudaMemcpy3DParms copy_to_symbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                                 cudaMemcpyKind kind) {
  if (kind == cudaMemcpyHostToHost || kind == cudaMemcpyDeviceToHost) {
    refuse(cudaErrorInvalidMemcpyDirection);
  }
  return range_copy(within_symbol(symbol, bytes, offset, true), from, bytes, kind);
}

cudaMemcpy3DParms copy_from_symbol(void* to, const void* symbol, size_t bytes, size_t offset,
                                   cudaMemcpyKind kind) {
  if (kind == cudaMemcpyHostToHost || kind == cudaMemcpyHostToDevice) {
    refuse(cudaErrorInvalidMemcpyDirection);
  }
  return range_copy(to, within_symbol(symbol, bytes, offset, false), bytes, kind);
}

}  // namespace lanewise::runtime

using namespace lanewise;
using namespace lanewise::runtime;

// Defines a function and its asynchronous twin. `body` may use `stream`.
#define LANEWISE_BOTH(name, parameters, ...) \
  cudaError_t name parameters {              \
    const Async stream = synchronous;        \
    return __VA_ARGS__;                      \
  }                                          \
  cudaError_t name##Async(__LW_LIST parameters, cudaStream_t stream) { return __VA_ARGS__; }
#define LANEWISE_COPIES(name, parameters, ...) \
  LANEWISE_BOTH(name, parameters, copy(stream, [&] { return __VA_ARGS__; }))

LANEWISE_COPIES(cudaMemcpy, (void* to, const void* from, size_t bytes, cudaMemcpyKind kind),
                range_copy(to, from, bytes, kind))
LANEWISE_COPIES(cudaMemcpyPeer,
                (void* to, int to_device, const void* from, int from_device, size_t bytes),
                peer_copy(to, to_device, from, from_device, bytes))
LANEWISE_COPIES(cudaMemcpy2D,
                (void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t row_bytes,
                 size_t rows, cudaMemcpyKind kind),
                plane_copy(to, to_pitch, from, from_pitch, row_bytes, rows, kind))
LANEWISE_COPIES(cudaMemcpy3D, (const cudaMemcpy3DParms* parameters), at(parameters))
LANEWISE_COPIES(cudaMemcpy3DPeer, (const cudaMemcpy3DPeerParms* parameters), peer_copy(parameters))
LANEWISE_COPIES(cudaMemcpyToSymbol,
                (const void* symbol, const void* from, size_t bytes, size_t offset,
                 cudaMemcpyKind kind),
                copy_to_symbol(symbol, from, bytes, offset, kind))
LANEWISE_COPIES(cudaMemcpyFromSymbol,
                (void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind),
                copy_from_symbol(to, symbol, bytes, offset, kind))
LANEWISE_COPIES(cudaMemcpy2DToArray,
                (cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch,
                 size_t row_bytes, size_t rows, cudaMemcpyKind kind),
                to_array(plane_copy(nullptr, row_bytes, from, pitch, row_bytes, rows, kind), to, x,
                         y))
LANEWISE_COPIES(cudaMemcpy2DFromArray,
                (void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y,
                 size_t row_bytes, size_t rows, cudaMemcpyKind kind),
                from_array(plane_copy(to, pitch, nullptr, row_bytes, row_bytes, rows, kind), from,
                           x, y))
LANEWISE_BOTH(cudaMemcpyToArray,
              (cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes,
               cudaMemcpyKind kind),
              copy_array_range(to, x, y, from, bytes, kind, /*is_to_array=*/true, stream))
LANEWISE_BOTH(cudaMemcpyFromArray,
              (void* to, cudaArray_const_t from, size_t x, size_t y, size_t bytes,
               cudaMemcpyKind kind),
              copy_array_range(from, x, y, to, bytes, kind, /*is_to_array=*/false, stream))
LANEWISE_BOTH(cudaMemset, (void* to, int byte, size_t bytes),
              fill({to, bytes}, byte, {bytes, 1, 1}, stream))
LANEWISE_BOTH(cudaMemset2D, (void* to, size_t pitch, int byte, size_t row_bytes, size_t rows),
              fill({to, pitch}, byte, {row_bytes, rows, 1}, stream))
LANEWISE_BOTH(cudaMemset3D, (cudaPitchedPtr to, int byte, cudaExtent extent),
              fill(to, byte, extent, stream))

cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to, size_t to_x, size_t to_y,
                                     cudaArray_const_t from, size_t from_x, size_t from_y,
                                     size_t row_bytes, size_t rows, cudaMemcpyKind kind) {
  return copy(synchronous, [&] {
    const auto plane = plane_copy(nullptr, row_bytes, nullptr, row_bytes, row_bytes, rows, kind);
    return to_array(from_array(plane, from, from_x, from_y), to, to_x, to_y);
  });
}
