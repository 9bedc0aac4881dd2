#include "graph/visit_parts.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/types.h"

namespace lanewise::graph {
namespace {

void descend(const Part& part, const std::function<void(const Part&)>& visit,
             std::span<const std::size_t> handles) {
  const Type& type = part.type;
  const bool holds_handle = std::ranges::any_of(
      handles, [&](std::size_t place) { return place - part.place < type.size; });
  const bool has_parts = type.kind == Type::Kind::record || type.kind == Type::Kind::array;
  if (!has_parts || !(holds_handle || holds_pointer(type))) return visit(part);
  for (const Field& field : type.fields) {
    if (field.bits != 0) continue;
    descend({fmt::format("{}.{}", part.name, field.name), field.type, part.place + field.offset},
            visit, handles);
  }
  for (const Type& element : type.element) {
    for (std::size_t i = 0; i * element.size < type.size; ++i) {
      descend({fmt::format("{}[{}]", part.name, i), element, part.place + i * element.size}, visit,
              handles);
    }
  }
}

}  // namespace

void visit_parts(const Signature& signature, const std::function<void(const Part&)>& visit,
                 std::span<const std::size_t> handles) {
  for (const Field& parameter : signature.parameters) {
    descend({parameter.name, parameter.type, parameter.offset}, visit, handles);
  }
}

}  // namespace lanewise::graph
