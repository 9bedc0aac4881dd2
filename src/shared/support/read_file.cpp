#include "support/read_file.h"

#include <cerrno>
#include <fstream>
#include <system_error>

namespace lanewise {

std::string read_file(const std::filesystem::path& path) {
  std::error_code error;
  const auto size = std::filesystem::file_size(path, error);
  if (!error) {
    std::string bytes(size, '\0');
    if (std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) return bytes;
    error.assign(errno, std::generic_category());
  }
  throw UsageError(fmt::format("cannot read '{}': {}", path.string(), error.message()));
}

}  // namespace lanewise
