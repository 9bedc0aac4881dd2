#pragma once

#include "job/job.h"
#include "job/toml_node.h"

namespace lanewise::cli {

// The keys of a step that is a matrix product.
std::vector<std::string> matmul_keys();
JobMatmul read_matmul(const Node& node);

}  // namespace lanewise::cli
