#include "io/npy.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "io/npy_header.h"
#include "lanewise/error.h"

namespace lanewise::cli {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::uint32_t max_header_bytes = 1 << 20;

void read_exactly(std::istream& file, void* to, std::size_t bytes) {
  if (!file.read(static_cast<char*>(to), static_cast<std::streamsize>(bytes))) {
    throw UsageError("it ends too early");
  }
}

std::string read_header_text(std::istream& file) {
  char start[magic.size()] = {};
  file.read(start, sizeof start);
  if (std::string_view(start, sizeof start) != magic) {
    throw UsageError("it is not a .npy file; write it with numpy.save");
  }
  std::uint8_t version[2];
  read_exactly(file, version, sizeof version);
  if (version[0] < 1 || version[0] > 3 || version[1] != 0) {
    throw UsageError(fmt::format("its format version, {}.{}, is unknown", version[0], version[1]));
  }
  std::uint32_t length = 0;
  read_exactly(file, &length, version[0] == 1 ? 2 : 4);
  if (length > max_header_bytes) throw UsageError(fmt::format("its header has {} bytes", length));
  std::string text(length, '\0');
  read_exactly(file, text.data(), length);
  return text;
}

// Leaves the file at its data.
NpyHeader read_header(std::istream& file, const std::filesystem::path& path) try {
  NpyHeader header = parse_npy_header(read_header_text(file));
  const std::size_t present = std::filesystem::file_size(path) - file.tellg();
  if (present < header.layout.bytes()) {
    throw UsageError(fmt::format("it is truncated: {} needs {} bytes of data, but it has {}",
                                 header.layout.to_string(), header.layout.bytes(), present));
  }
  return header;
} catch (const std::runtime_error& error) {
  throw UsageError(fmt::format("cannot read '{}': {}", path.string(), error.what()));
}

void swap_bytes(Array& array) {
  const auto size = static_cast<std::ptrdiff_t>(array.layout.type().part_size());
  for (auto element = array.data.begin(); element != array.data.end(); element += size) {
    std::reverse(element, element + size);
  }
}

Array to_c_order(const Array& fortran) {
  const std::vector<std::int64_t>& shape = fortran.layout.shape();
  const std::size_t size = fortran.layout.type().size;
  std::vector<std::size_t> strides;
  strides.reserve(shape.size());
  std::size_t stride = size;
  for (std::int64_t extent : shape) strides.push_back(std::exchange(stride, stride * extent));

  Array result(fortran.layout);
  std::vector<std::int64_t> index(shape.size());
  std::size_t from = 0;
  for (std::size_t to = 0; to < result.data.size(); to += size) {
    std::memcpy(&result.data[to], &fortran.data[from], size);
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      from += strides[axis];
      if (++index[axis] < shape[axis]) break;
      from -= strides[axis] * std::exchange(index[axis], 0);
    }
  }
  return result;
}

}  // namespace

Layout read_npy_layout(const std::filesystem::path& path) {
  std::ifstream file = open_for_reading(path);
  return read_header(file, path).layout;
}

Array read_npy(const std::filesystem::path& path) {
  std::ifstream file = open_for_reading(path);
  const NpyHeader header = read_header(file, path);
  Array array(header.layout);
  read_exactly(file, array.data.data(), array.data.size());
  if (header.big_endian) swap_bytes(array);
  if (header.fortran_order) return to_c_order(array);
  return array;
}

void write_npy(PendingFile& file, const Array& array) {
  constexpr std::size_t alignment = 64;
  constexpr char version[] = {1, 0};
  std::string header = format_npy_header(array.layout);
  const std::size_t used = magic.size() + sizeof version + sizeof(std::uint16_t) + header.size();
  header.append(alignment - 1 - used % alignment, ' ').push_back('\n');
  const std::uint16_t length[] = {static_cast<std::uint16_t>(header.size())};

  file.write(std::as_bytes(std::span(magic)));
  file.write(std::as_bytes(std::span(version)));
  file.write(std::as_bytes(std::span(length)));
  file.write(std::as_bytes(std::span(header)));
  file.write(array.data);
}

}  // namespace lanewise::cli
