#pragma once

#include "backend/texture.h"
#include "runtime/call.h"

struct cudaArray {
  lanewise::TextureArray memory;
  lanewise::backend::TexelLayout layout;
  cudaChannelFormatDesc format;
  cudaExtent extent;
  unsigned flags;
};

namespace lanewise::runtime {

inline std::shared_ptr<cudaArray> array_at(cudaArray_const_t handle) {
  return Handles<cudaArray>::at(handle);
}

// On the current device. Without `sampling` it is a surface.
AnyTexture make_texture(const cudaResourceDesc& resource, const cudaTextureDesc* sampling);

}  // namespace lanewise::runtime
