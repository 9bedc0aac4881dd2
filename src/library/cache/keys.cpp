#include "cache/keys.h"

#include <fmt/format.h>

#include <algorithm>
#include "client/compiler_process.h"
#include "support/digest.h"

namespace lanewise {

std::string CacheKey::to_string() const { return fmt::format("{:016x}{:016x}", high, low); }

namespace cache {

CacheKey make_key(std::initializer_list<std::string_view> parts) {
  return digest_parts({protocol::build_identity(), bytes_of(digest_parts(parts))});
}

std::optional<std::string> find_changes(const protocol::Inputs& inputs, protocol::DiskView& disk) {
  using Kind = protocol::Input::Kind;
  for (const protocol::Input& then : inputs) {
    // Reading a pipe would take its bytes from the compiler.
    const bool is_file = disk.look(then.path, /*needs_contents=*/false).kind == Kind::file;
    if (is_file && then.kind == Kind::contents) disk.look(then.path, /*needs_contents=*/true);
  }
  // Such an input, as when NVRTC's source names a header by a macro, never holds.
  std::string changes = std::ranges::count(inputs, Kind::other, &protocol::Input::kind) ? "?" : "";
  for (const protocol::Input& now : disk.inputs()) {
    if (inputs.contains(now)) continue;
    changes +=
        bytes_of(digest_parts({now.path, bytes_of(now.kind), bytes_of(now.digest), now.same_as}));
  }
  return changes.empty() ? std::nullopt : std::optional(changes);
}

}  // namespace cache
}  // namespace lanewise
