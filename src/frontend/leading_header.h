#pragma once

#include <string_view>

#include "protocol/parse.h"

namespace lanewise::frontend {

// The largest of the precompiled headers that `text` includes before anything that could change
// its meaning, or "" if there is none.
std::string_view leading_header(std::string_view text, const protocol::ParseRequest& request);

}  // namespace lanewise::frontend
