#pragma once

#include <string_view>

#include "protocol/parse.h"

namespace lanewise::frontend {

// The largest of the precompiled headers that `text` includes before anything that could change
// its meaning, or "" if there is none.
std::string_view leading_header(std::string_view text, const protocol::ParseRequest& request);

// Whether `text` likewise starts with a header of CCCL, and that is precompiled for the request.
bool can_use_precompiled_cccl(std::string_view text, const protocol::ParseRequest& request,
                              int standard);

}  // namespace lanewise::frontend
