#pragma once

#include <initializer_list>
#include <string_view>

#include <optional>
#include <string>
#include "lanewise/cache_key.h"
#include "protocol/inputs.h"

namespace lanewise::cache {

// A key that covers `parts` and the builds of this library and its compiler, which holds the device
// headers. Start with a word that says what kind of entry it is.
CacheKey make_key(std::initializer_list<std::string_view> parts);

// A Store::Objection's answer for an entry that was made from `inputs`, by what `disk` shows of
// them. It has not looked at anything else.
std::optional<std::string> find_changes(const protocol::Inputs& inputs, protocol::DiskView& disk);

}  // namespace lanewise::cache
