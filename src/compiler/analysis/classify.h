#pragma once

// Names for what a launch does. They describe it to people, and no proof rests on them.

#include "analysis/sites.h"
#include "lanewise/operation_kind.h"

namespace lanewise::analysis {

AccessPattern access_pattern(const LaunchForms& launch, const Site& site);

// The pattern of two sets of accesses together. Broadcasts do not make the rest mixed, nor do the
// coalesced accesses that go with a tile or an array of indices.
AccessPattern combine(AccessPattern a, AccessPattern b);

OperationKind operation_kind(const LaunchForms& launch, llvm::ArrayRef<Site> sites);

}  // namespace lanewise::analysis
