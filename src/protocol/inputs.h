#pragma once

// What a parse saw of the disk, so that a cache can tell whether its result still stands.
//
// A result must not depend on where the user's files live. So the library names the absolute
// folders of a request as numbered roots, and only the code that opens files knows their places.

#include <filesystem>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "lanewise/cache_key.h"

namespace lanewise::protocol {

struct Input {
  // A file's contents count only if it was read. `other`, such as a pipe, never stays the same.
  enum class Kind { missing, folder, file, contents, other };

  std::string path;  // as the compiler spelled it
  Kind kind = Kind::missing;
  CacheKey digest;  // of the contents

  auto operator<=>(const Input&) const = default;
  void serialize(auto& archive) { archive(path, kind, digest); }
};

// A file that changed during the parse is here twice, so the whole can never hold again.
using Inputs = std::set<Input>;

// The folder that stands for a root. No real folder has this name.
std::string root_name(std::size_t index);

// Where a path, as the compiler spells it, is on the disk.
std::filesystem::path resolve(std::string_view path, const std::string& directory,
                              std::span<const std::string> roots);

Input::Kind probe(const std::filesystem::path& place);

}  // namespace lanewise::protocol
