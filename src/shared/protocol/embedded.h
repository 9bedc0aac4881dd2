#pragma once

// The device code that our nvcc puts in an object file. Objects and executables outlive releases,
// so this is stored data: docs/reference/nvcc.md gives its layout.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lanewise::protocol {

inline constexpr int cpu_capability = 80;
inline constexpr std::array known_capabilities{75, 80, 86, 87, 88, 89, 90, 100, 103, 110, 120, 121};

struct EmbeddedCode {
  struct Image {
    std::uint32_t compute_capability;  // that its source saw in __CUDA_ARCH__
    bool is_error;                     // the bytes say why the source did not compile for it
    std::string_view bytes;            // a unit for a LinkRequest
  };

  bool is_relocatable =
      false;                  // it is linked with the other such code of its executable or library
  std::vector<Image> images;  // by rising capability

  std::string encode() const;
  // The images point into what is at `address`. Throws a UsageError if that is not ours to read.
  static EmbeddedCode decode(const void* address);

  // The newest that is no newer than the device, or else the oldest.
  const Image& image_for(int compute_capability) const;
};

}  // namespace lanewise::protocol
