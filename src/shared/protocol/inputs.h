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

#include <map>
#include "lanewise/cache_key.h"

namespace lanewise::protocol {

struct Input {
  // A file's contents count only if it was read. `other`, such as a pipe, never stays the same.
  enum class Kind { missing, folder, file, contents, other };

  std::string path;  // as the compiler spelled it
  Kind kind = Kind::missing;
  CacheKey digest;  // of the contents
  // The first path that leads to the same file, which matters to `#pragma once`.
  std::string same_as;

  auto operator<=>(const Input&) const = default;
  void serialize(auto& archive) { archive(path, kind, digest, same_as); }
};

using Inputs = std::set<Input>;

// The folder that stands for a root. No real folder has this name.
std::string root_name(std::size_t index);

// Where a path, as the compiler spells it, is on the disk.
std::filesystem::path resolve(std::string_view path, const std::string& directory,
                              std::span<const std::string> roots);

// What was found at a path.
struct FileState {
  Input::Kind kind = Input::Kind::missing;
  std::pair<std::uint64_t, std::uint64_t> identity;  // its device and its inode
  std::uint64_t size = 0;
  std::string contents;
  int error = 0;  // why it is missing, or has no contents

  void serialize(auto& archive) {
    archive(kind, identity.first, identity.second, size, contents, error);
  }
};
using Files = std::map<std::string, FileState>;

struct ParseRequest;

// The disk as one parse sees it. Each path is looked at once, so it cannot change meanwhile.
class DiskView {
 public:
  // The request must outlive the view.
  explicit DiskView(const ParseRequest& request) : request_(request) {}

  const FileState& look(const std::string& path, bool needs_contents);
  // Of all that has been looked at.
  Inputs inputs() const;
  Files take_files() && { return std::move(seen_); }

 private:
  const ParseRequest& request_;
  Files seen_;
  std::set<std::string> streams_;  // pipes and the like, which were read
};

}  // namespace lanewise::protocol
