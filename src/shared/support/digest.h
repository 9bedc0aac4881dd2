#pragma once

#include <initializer_list>
#include <string_view>

#include "lanewise/cache_key.h"

namespace lanewise {

// XXH3-128. It guards against accidents; against attacks, the cache trusts only its user's folders.
CacheKey digest(std::string_view bytes);

// Moving bytes from one part to the next changes the result.
CacheKey digest_parts(std::initializer_list<std::string_view> parts);

template <class T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

}  // namespace lanewise
