#pragma once

#include <optional>
#include <string>

#include "protocol/parse.h"

namespace lanewise::cache {

// What a path of `request` is now. A file is read only if `needs_contents`.
protocol::Input observe(const std::string& path, bool needs_contents,
                        const protocol::ParseRequest& request);

// A Store::Objection's answer for an entry that was made from `inputs`.
std::optional<std::string> find_changes(const protocol::Inputs& inputs,
                                        const protocol::ParseRequest& request);

}  // namespace lanewise::cache
