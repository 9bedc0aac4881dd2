#pragma once

#include <optional>
#include <string>

#include "protocol/inputs.h"

namespace lanewise::cache {

// A Store::Objection's answer for an entry that was made from `inputs`, by what `disk` shows of
// them. It has not looked at anything else.
std::optional<std::string> find_changes(const protocol::Inputs& inputs, protocol::DiskView& disk);

}  // namespace lanewise::cache
