#include "graph/visit_parts.h"

#include <fmt/format.h>

#include "support/types.h"

namespace lanewise::graph {
namespace {

void descend(const Part& part, const std::function<void(const Part&)>& visit) {
  const Type& type = part.type;
  if (type.kind == Type::Kind::pointer || !holds_pointer(type)) return visit(part);
  for (const Field& field : type.fields) {
    descend({fmt::format("{}.{}", part.name, field.name), field.type, part.place + field.offset},
            visit);
  }
  for (const Type& element : type.element) {
    for (std::size_t i = 0; i * element.size < type.size; ++i) {
      descend({fmt::format("{}[{}]", part.name, i), element, part.place + i * element.size}, visit);
    }
  }
}

}  // namespace

void visit_parts(const Signature& signature, const std::function<void(const Part&)>& visit) {
  for (const Field& parameter : signature.parameters) {
    descend({parameter.name, parameter.type, parameter.offset}, visit);
  }
}

}  // namespace lanewise::graph
