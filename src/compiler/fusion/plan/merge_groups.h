#pragma once

#include "fusion/plan/combine.h"

namespace lanewise::fusion {

// Combines each group with those that it depends on, wherever nothing must run between them. With
// `share_inputs` it also combines groups that read the same memory. The groups stay in an order in
// which they may run.
//
//   t = f(x);  y = g(t);  z = h(x);      f and g merge, and with `share_inputs` h joins them
void merge_groups(std::vector<Group>& groups, Ways ways, bool share_inputs, const Machine& machine);

}  // namespace lanewise::fusion
