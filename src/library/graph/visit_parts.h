#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>

#include "lanewise/signature.h"

namespace lanewise::graph {

struct Part {
  std::string name;  // such as "batch.rows[2]"
  const Type& type;
  std::size_t place;  // in the packed arguments
};

// Visits each parameter, or each of its fields and elements if it has pointers within it, or one of
// the places in `handles`.
void visit_parts(const Signature& signature, const std::function<void(const Part&)>& visit,
                 std::span<const std::size_t> handles = {});

}  // namespace lanewise::graph
