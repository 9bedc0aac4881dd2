#pragma once

#include "fusion/model/group.h"

namespace lanewise::fusion {

// Two accesses whose order matters: they may touch the same byte, and one of them writes.
using Conflict = std::pair<const Touch*, const Touch*>;

std::vector<Conflict> find_conflicts(llvm::ArrayRef<Node*> first, llvm::ArrayRef<Node*> second);

// A place in a stage's host at which the chain can run as if it had run wholly before the host, or
// wholly after it.
std::optional<Attachment> attach(const Stage& stage, const Chain& chain, bool is_before);

}  // namespace lanewise::fusion
