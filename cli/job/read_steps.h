#pragma once

#include "job/job.h"
#include "job/toml_node.h"

namespace lanewise::cli {

Value read_value(const toml::node& node);

// The [[launch]] tables of a job whose buffers have been read.
std::vector<JobStep> read_steps(const Node& node, const Job& job);

}  // namespace lanewise::cli
