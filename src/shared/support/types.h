#pragma once

// Questions about a kernel's types.

#include <functional>
#include <string>
#include <string_view>

#include "lanewise/buffer.h"
#include "lanewise/signature.h"

namespace lanewise {

// A record or a complex number: a type with fields.
bool is_struct(const Type& type);

bool holds_pointer(const Type& type);

// Visits each part of a value at `offset` that may hold an address or a handle: its pointers, its
// 64-bit integers, and the words of its arrays of bytes.
void visit_addresses(const Type& type, std::size_t offset,
                     const std::function<void(std::size_t offset, const Type& part)>& visit);

// Null if the kernel has no such parameter, or it is no pointer.
const Field* find_pointer_parameter(const Signature& kernel, std::string_view name);

// Whether memory of `element`s may be read as `type`: it is that type, or a part that it is made
// of.
bool is_made_of(const Type& type, ElementType element);

// Such as "float32", for errors.
std::string describe(ElementType element);

}  // namespace lanewise
