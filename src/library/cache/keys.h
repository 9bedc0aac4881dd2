#pragma once

#include <initializer_list>
#include <string_view>

#include "lanewise/cache_key.h"

namespace lanewise::cache {

// A key that covers `parts` and the builds of this library and its compiler, which holds the device
// headers. Start with a word that says what kind of entry it is.
CacheKey make_key(std::initializer_list<std::string_view> parts);

}  // namespace lanewise::cache
