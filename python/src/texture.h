#pragma once

#include "owners.h"

namespace lanewise::python {

// The base of Python's Texture and Surface.
struct TextureWithOwners {
  AnyTexture texture;
  std::shared_ptr<const Owners> owners;  // of its memory
};

}  // namespace lanewise::python
