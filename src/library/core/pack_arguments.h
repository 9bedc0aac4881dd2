#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/reach.h"
#include "lanewise/argument.h"
#include "lanewise/signature.h"

namespace lanewise::core {

// What packed arguments refer to, each with its place among them: all that a graph needs to repeat
// the launch with other buffers and values.
struct References {
  struct Pointer {
    std::size_t place;
    AnyBuffer buffer;
    bool may_write;
  };
  struct Parameter {
    std::size_t place;
    std::uint64_t id;
    const Type* type;  // in the signature
  };
  struct Handle {
    std::size_t place;
    std::shared_ptr<const TextureState> texture;
  };

  std::vector<Pointer> pointers;
  std::vector<Handle> textures;
  std::vector<Parameter> parameters;
  bool reaches_further = false;  // through raw addresses, or pointers in the buffers
};

// Checks arguments against a signature, writes its `argument_bytes` to `packed`, and adds the
// memory that they point to to `reach`. Allocates only to throw a UsageError, for textures, or for
// `references`, with which a graph's scratch buffers are allowed too.
void pack_arguments(const DeviceState& device, const Signature& signature,
                    std::span<const Argument> arguments, std::byte* packed, Reach& reach,
                    References* references = nullptr);

// The same for a variable's value. `packed` holds zeros.
References pack_variable(const DeviceState& device, const Symbol& variable, const Argument& value,
                         std::byte* packed);

}  // namespace lanewise::core
