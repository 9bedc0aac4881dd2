#pragma once

#include <cstddef>
#include <span>

#include "lanewise/argument.h"
#include "lanewise/signature.h"
#include "runtime/reach.h"

namespace lanewise::runtime {

// Checks arguments against a signature, writes its `argument_bytes` to `packed`, and adds the
// memory that they point to to `reach`. Allocates only to throw a UsageError.
void pack_arguments(const DeviceState& device, const Signature& signature,
                    std::span<const Argument> arguments, std::byte* packed, Reach& reach);

}  // namespace lanewise::runtime
