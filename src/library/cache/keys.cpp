#include "cache/keys.h"

#include <fmt/format.h>

#include "client/compiler_process.h"
#include "support/digest.h"

namespace lanewise {

std::string CacheKey::to_string() const { return fmt::format("{:016x}{:016x}", high, low); }

namespace cache {

CacheKey make_key(std::initializer_list<std::string_view> parts) {
  return digest_parts({protocol::build_identity(), bytes_of(digest_parts(parts))});
}

}  // namespace cache
}  // namespace lanewise
