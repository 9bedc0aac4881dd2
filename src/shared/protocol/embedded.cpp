#include "protocol/embedded.h"

#include <fmt/format.h>

#include <array>
#include <cstring>
#include <utility>

#include "lanewise/error.h"

namespace lanewise::protocol {
namespace {

constexpr std::array<char, 8> our_magic{'L', 'A', 'N', 'E', 'W', 'I', 'S', 'E'};
constexpr std::uint32_t newest_version = 1;

struct Header {
  std::array<char, 8> magic = our_magic;
  std::uint32_t version = newest_version;
  std::uint16_t is_relocatable;
  std::uint16_t images;
};

struct ImageHeader {
  std::uint32_t compute_capability;
  std::uint32_t is_error;
  std::uint64_t bytes;
};

void append(std::string& bytes, const auto& header) {
  bytes.append(reinterpret_cast<const char*>(&header), sizeof header);
}

template <class T>
T take(const char*& next) {
  T header;
  std::memcpy(&header, std::exchange(next, next + sizeof header), sizeof header);
  return header;
}

}  // namespace

std::string EmbeddedCode::encode() const {
  std::string bytes;
  append(bytes, Header{.is_relocatable = is_relocatable,
                       .images = static_cast<std::uint16_t>(images.size())});
  for (const Image& image : images) {
    append(bytes, ImageHeader{image.compute_capability, image.is_error, image.bytes.size()});
    bytes += image.bytes;
  }
  return bytes;
}

EmbeddedCode EmbeddedCode::decode(const void* address) {
  const char* next = static_cast<const char*>(address);
  const auto header = take<Header>(next);
  if (header.magic != our_magic || header.images == 0) {
    throw UsageError("the program's device code is damaged");
  }
  if (header.version > newest_version) {
    throw UsageError(fmt::format(
        "the program's device code has format {}, and this release reads up to {}; upgrade "
        "Lanewise, or build the program again",
        header.version, newest_version));
  }
  EmbeddedCode code{header.is_relocatable != 0};
  while (code.images.size() < header.images) {
    const auto [capability, is_error, bytes] = take<ImageHeader>(next);
    code.images.push_back({capability, is_error != 0, {std::exchange(next, next + bytes), bytes}});
  }
  return code;
}

const EmbeddedCode::Image& EmbeddedCode::image_for(int compute_capability) const {
  const Image* chosen = &images.front();
  for (const Image& image : images) {
    if (std::cmp_less_equal(image.compute_capability, compute_capability)) chosen = &image;
  }
  return *chosen;
}

}  // namespace lanewise::protocol
