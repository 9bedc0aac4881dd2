#pragma once

#include "analysis/element_space.h"

namespace lanewise::analysis {

// Where each site goes for each element, and for which elements it is made. Needs the space's
// loops, axes and facts.
//
//   if (i < n) y[i] = x[i + 1];      the load is at x + 4 + 4 * element, for elements 0 to n - 1
std::vector<ElementSite> describe_sites(const LaunchForms& launch, const ElementSpace& space,
                                        llvm::ArrayRef<Site> sites);

}  // namespace lanewise::analysis
