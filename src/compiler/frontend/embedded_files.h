#pragma once

#include <span>
#include <string_view>

namespace lanewise::frontend {

struct EmbeddedFile {
  std::string_view path;
  std::string_view bytes;  // followed by a zero byte
};

// The device headers, libc++, CCCL and the precompiled preludes, sorted by path. The build
// generates the definition.
std::span<const EmbeddedFile> embedded_files();

}  // namespace lanewise::frontend
