#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>

#include "protocol/family.h"
#include "protocol/variant.h"
#include "support/aligned_bytes.h"

namespace lanewise::cache {
class Store;
}

namespace lanewise::backend {

// What a back end needs to run the children of a kernel that the host launches. It refers to
// nothing of the program, which may be destroyed while they run.
struct Lineage {
  std::string name;
  protocol::Family family;
  protocol::KernelOrder order;  // the kernel's own
  std::shared_ptr<cache::Store> store;
  // The kernel's launches carry the addresses of these, which are all of the program's.
  protocol::VariableParameters variables;
  std::size_t argument_bytes = 0;

  // The offsets of some variables' addresses in the kernel's packed arguments.
  std::vector<std::size_t> offsets_of(const protocol::VariableParameters& some) const {
    std::vector<std::size_t> offsets;
    for (const std::string& symbol : some) {
      const std::size_t index = std::ranges::find(variables, symbol) - variables.begin();
      offsets.push_back(align_up(argument_bytes, sizeof(void*)) + index * sizeof(void*));
    }
    return offsets;
  }
};

}  // namespace lanewise::backend
