#include "cache/observe.h"

#include "lanewise/error.h"
#include "support/digest.h"
#include "support/read_file.h"

namespace lanewise::cache {

using Kind = protocol::Input::Kind;

protocol::Input observe(const std::string& path, bool needs_contents,
                        const protocol::ParseRequest& request) {
  const std::filesystem::path place = protocol::resolve(path, request.directory, request.roots);
  const Kind kind = protocol::probe(place);
  if (kind != Kind::file || !needs_contents) return {path, kind};
  try {
    return {path, Kind::contents, digest(read_file(place))};
  } catch (const UsageError&) {
    return {path, Kind::other};
  }
}

std::optional<std::string> find_changes(const protocol::Inputs& inputs,
                                        const protocol::ParseRequest& request) {
  std::string changes;
  for (const protocol::Input& then : inputs) {
    const protocol::Input now = observe(then.path, then.kind == Kind::contents, request);
    if (now == then && now.kind != Kind::other) continue;
    changes += bytes_of(digest_parts({now.path, bytes_of(now.kind), bytes_of(now.digest)}));
  }
  return changes.empty() ? std::nullopt : std::optional(changes);
}

}  // namespace lanewise::cache
