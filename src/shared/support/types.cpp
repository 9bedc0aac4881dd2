#include "support/types.h"

#include <fmt/format.h>

#include <algorithm>

namespace lanewise {
namespace {

using Kind = Type::Kind;

bool is_integer(Kind kind) {
  return kind == Kind::signed_integer || kind == Kind::unsigned_integer;
}

bool scalar_matches(const Type& type, ElementType element) {
  if (type.size != element.size) return false;
  if (type.kind == element.kind || (is_integer(type.kind) && is_integer(element.kind))) return true;
  // Hosts have no standard 16-bit floats, so those travel as their bits or in a struct.
  if (type.size == 2 && (type.kind == Kind::floating || type.kind == Kind::bfloat16)) {
    return element.kind == Kind::unsigned_integer || element.kind == Kind::record;
  }
  if (type.kind == Kind::pointer) return element.kind == Kind::unsigned_integer;
  // std::vector<bool> holds no bools.
  return type.kind == Kind::boolean && is_integer(element.kind);
}

}  // namespace

bool is_struct(const Type& type) { return type.kind == Kind::record || type.kind == Kind::complex; }

bool holds_pointer(const Type& type) {
  if (type.kind == Kind::pointer) return true;
  if (type.kind == Kind::array) return holds_pointer(type.element.front());
  return std::ranges::any_of(type.fields, holds_pointer, &Field::type);
}

void visit_addresses(const Type& type, std::size_t offset,
                     const std::function<void(std::size_t, const Type&)>& visit) {
  constexpr std::size_t word = sizeof(void*);
  if (type.size < word) return;
  if (type.kind == Kind::pointer || type.kind == Kind::unsigned_integer ||
      type.kind == Kind::signed_integer) {
    return visit(offset, type);
  }
  for (const Field& field : type.fields) {
    if (field.bits == 0) visit_addresses(field.type, offset + field.offset, visit);
  }
  if (type.kind != Kind::array) return;
  const Type& element = type.element.front();
  const bool is_storage = element.size == 1 && offset % word == 0;
  if (element.size < word && !is_storage) return;
  for (std::size_t at = 0; at + word <= type.size; at += std::max(element.size, word)) {
    if (is_storage) {
      visit(offset + at, element);
    } else {
      visit_addresses(element, offset + at, visit);
    }
  }
}

bool is_made_of(const Type& type, ElementType element) {
  if (element.kind == Kind::none || type.kind == Kind::none) return true;
  if (element.kind == Kind::complex) return is_made_of(type, {Kind::floating, element.size / 2});
  if (type.kind != Kind::array && !is_struct(type)) return scalar_matches(type, element);
  if (element.kind == Kind::record && element.size == type.size) return true;
  if (type.kind == Kind::array) return is_made_of(type.element.front(), element);
  return std::ranges::all_of(type.fields,
                             [&](const Field& field) { return is_made_of(field.type, element); });
}

const Field* find_pointer_parameter(const Signature& kernel, std::string_view name) {
  const auto found = std::ranges::find(kernel.parameters, name, &Field::name);
  return found != kernel.parameters.end() && found->type.kind == Type::Kind::pointer ? &*found
                                                                                     : nullptr;
}

std::string describe(ElementType element) {
  const std::size_t bits = element.size * 8;
  switch (element.kind) {
    case Kind::none:
      return "bytes";
    case Kind::boolean:
      return "bool";
    case Kind::signed_integer:
      return fmt::format("int{}", bits);
    case Kind::unsigned_integer:
      return fmt::format("uint{}", bits);
    case Kind::floating:
      return fmt::format("float{}", bits);
    case Kind::bfloat16:
      return "bfloat16";
    case Kind::complex:
      return fmt::format("complex{}", bits);
    case Kind::pointer:
      return "pointers";
    default:
      return fmt::format("{}-byte structs", element.size);
  }
}

}  // namespace lanewise
