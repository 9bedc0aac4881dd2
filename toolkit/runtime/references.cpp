// Texture and surface references: see lanewise/runtime/references.h.

#include "runtime/references.h"

#include <cstring>

#include "runtime/arrays.h"
#include "runtime/registration.h"
#include "window/watchdog.h"

namespace lanewise::runtime {
namespace {

struct Binding {
  cudaResourceDesc resource;
  std::optional<textureReference> settings;  // none for a surface
  AnyTexture object;
};

struct Bindings {
  std::mutex mutex;
  std::map<std::pair<int, const void*>, Binding> by_reference;  // on each device
};

Bindings& bindings() {
  static auto& instance = *new Bindings;
  return instance;
}

// Launches so far keep the earlier binding, so they must finish first. Needs the lock.
void bind(const void* reference, const cudaResourceDesc& resource,
          const textureReference* settings) {
  raw::Device& device = current_device();
  const AnyBuffer variable = variable_at(reference);
  cudaTextureDesc sampling{};
  if (settings) {
    sampling = {.filterMode = settings->filterMode,
                .readMode = settings->__read_mode,
                .sRGB = settings->sRGB,
                .normalizedCoords = settings->normalized};
    std::ranges::copy(settings->addressMode, sampling.addressMode);
  }
  const AnyTexture object = make_texture(resource, settings ? &sampling : nullptr);
  const std::uint64_t handle = object.handle();
  device.synchronize();
  variable.write_bytes(std::as_bytes(std::span(&handle, 1)));
  bindings().by_reference.insert_or_assign(
      {device.ordinal, reference},
      Binding{resource, settings ? std::optional(*settings) : std::nullopt, object});
  has_references = true;
}

cudaError_t bind(const void* reference, const textureReference* settings, const auto& describe) {
  return call([&] {
    if (!reference) refuse(cudaErrorInvalidTexture);
    const std::scoped_lock lock(bindings().mutex);
    bind(reference, describe(), settings);
  });
}

// A GPU starts a texture only at some addresses, and the program adds what that skips.
std::byte* align_start(const void* address, size_t* offset) {
  constexpr size_t gpu_alignment = 512;
  const size_t skipped =
      current_device().services ? reinterpret_cast<std::uintptr_t>(address) % gpu_alignment : 0;
  require(offset || skipped == 0);
  if (offset) *offset = skipped;
  return static_cast<std::byte*>(const_cast<void*>(address)) - skipped;
}

cudaResourceDesc describe_array(cudaArray_const_t array) {
  return {cudaResourceTypeArray, {.array = {const_cast<cudaArray_t>(array)}}};
}

}  // namespace

std::atomic<bool> has_references = false;

void refresh_references() {
  const std::scoped_lock lock(bindings().mutex);
  for (const auto& [key, binding] : bindings().by_reference) {
    const auto* now = static_cast<const textureReference*>(key.second);
    if (key.first != current_device().ordinal || !binding.settings) continue;
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): other bits only bind it again
    if (std::memcmp(now, &*binding.settings, sizeof *now) != 0) {
      bind(now, cudaResourceDesc(binding.resource), now);
    }
  }
}

}  // namespace lanewise::runtime

using namespace lanewise;
using namespace lanewise::runtime;

cudaError_t cudaBindTexture(size_t* offset, const textureReference* texture, const void* address,
                            const cudaChannelFormatDesc* format, size_t bytes) {
  return bind(texture, texture, [&] {
    const std::optional<raw::Place> place = raw::locate(address);
    require(place.has_value());
    std::byte* start = align_start(address, offset);
    const size_t skipped = static_cast<const std::byte*>(address) - start;
    const size_t rest = place->start + place->bytes - start;
    return cudaResourceDesc{
        cudaResourceTypeLinear,
        {.linear = {start, at(format), skipped + std::min(bytes, rest - skipped)}}};
  });
}

cudaError_t cudaBindTexture2D(size_t* offset, const textureReference* texture, const void* address,
                              const cudaChannelFormatDesc* format, size_t width, size_t height,
                              size_t pitch) {
  return bind(texture, texture, [&] {
    if (offset) *offset = 0;
    return cudaResourceDesc{
        cudaResourceTypePitch2D,
        {.pitch2D = {align_start(address, nullptr), at(format), width, height, pitch}}};
  });
}

cudaError_t cudaBindTextureToArray(const textureReference* texture, cudaArray_const_t array,
                                   const cudaChannelFormatDesc* /*format*/) {
  return bind(texture, texture, [&] { return describe_array(array); });
}

cudaError_t cudaBindSurfaceToArray(const surfaceReference* surface, cudaArray_const_t array,
                                   const cudaChannelFormatDesc* /*format*/) {
  return bind(surface, nullptr, [&] { return describe_array(array); });
}

cudaError_t cudaUnbindTexture(const textureReference* texture) {
  return call([&] {
    variable_at(texture);
    window::release_all();
    const std::scoped_lock lock(bindings().mutex);
    bindings().by_reference.erase({current_device().ordinal, texture});
  });
}

cudaError_t cudaGetTextureReference(const textureReference** texture, const void* symbol) {
  return call([&] {
    variable_at(symbol);
    at(texture) = static_cast<const textureReference*>(symbol);
  });
}
