#pragma once

// The code of nodes, for one element or for one thread of the launch that they were written for.

#include "fusion/emit/place_element.h"
#include "fusion/model/group.h"

namespace lanewise::fusion {

// Runs a chain for an element, unless the number is too large, and then makes its stores.
void emit_chain(Emission& emission, const Chain& chain, const Element& element);

// Runs a stage's host with its attachments. The registers are in the order of analysis::Register.
void emit_host(Emission& emission, const Stage& stage, llvm::ArrayRef<llvm::Value*> registers);

}  // namespace lanewise::fusion
