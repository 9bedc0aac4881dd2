#include "protocol/inputs.h"

#include <fmt/format.h>

namespace lanewise::protocol {

namespace fs = std::filesystem;

std::string root_name(std::size_t index) { return fmt::format("/<root{}>", index); }

fs::path resolve(std::string_view path, const std::string& directory,
                 std::span<const std::string> roots) {
  for (std::size_t index = 0; index < roots.size(); ++index) {
    const std::string name = root_name(index);
    if (path.starts_with(name)) return roots[index] + std::string(path.substr(name.size()));
  }
  return fs::path(directory) / path;
}

Input::Kind probe(const fs::path& place) {
  std::error_code unreachable;
  const fs::file_status status = fs::status(place, unreachable);
  if (!exists(status)) return Input::Kind::missing;
  if (is_directory(status)) return Input::Kind::folder;
  return is_regular_file(status) ? Input::Kind::file : Input::Kind::other;
}

}  // namespace lanewise::protocol
