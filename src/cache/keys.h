#pragma once

#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>

#include "lanewise/cache_key.h"

namespace lanewise::cache {

// A key that covers `parts` and the builds of this library and its compiler, which holds the device
// headers. Start with a word that says what kind of entry it is.
CacheKey make_key(std::initializer_list<std::string_view> parts);

// What the linker wrote to tell this build of a program or library from others; empty if the file
// cannot be read. Stripping or copying the file keeps it.
std::string build_id(const std::filesystem::path& file);

}  // namespace lanewise::cache
