#pragma once

#include <functional>
#include <span>

#include "backend/replay.h"
#include "graph/step.h"

namespace lanewise::graph {

// Whether a run may itself change a __constant__ variable, so that each launch must copy it afresh.
using ChangesInRun = std::function<bool(const Step& step, const std::string& symbol)>;

// Puts addresses and values into the steps.
backend::Commands write_commands(std::span<const Step> steps, const Layout& layout,
                                 const Layout::Bases& bases, std::span<const std::string> values,
                                 const ChangesInRun& changes_in_run);

}  // namespace lanewise::graph
