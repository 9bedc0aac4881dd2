#pragma once

#include "job/job.h"
#include "job/toml_node.h"

namespace lanewise::cli {

// A buffer's keys that say how textures and surfaces see it.
TexelKeys read_texel_keys(const Node& buffer);

// The job's [textures] and [surfaces]. Its buffers and symbols have been read.
std::map<std::string, JobView> read_views(const Node& root, const Job& job);

}  // namespace lanewise::cli
