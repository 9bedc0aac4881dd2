#include "compare/difference.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace lanewise::cli {
namespace {

std::uint64_t load_bits(const Array& array, std::size_t offset, std::size_t size) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &array.data[offset], size);
  return bits;
}

bool is_floating(const DataType& type) { return type.kind == 'f' || type.kind == 'c'; }

// An element, or one part of a complex one.
class Number {
 public:
  Number(const Array& array, std::size_t offset)
      : kind_(is_floating(array.layout.type()) ? 'f' : array.layout.type().kind),
        size_(array.layout.type().part_size()),
        bits_(load_bits(array, offset, size_)) {}

  std::uint64_t ulps_from(const Number& other) const {
    if (is_nan() || other.is_nan()) return is_nan() && other.is_nan() ? 0 : unbounded_ulps;
    return std::max(rank(), other.rank()) - std::min(rank(), other.rank());
  }

  std::string to_string() const {
    if (kind_ == 'i') return fmt::to_string(static_cast<std::int64_t>(rank() - sign()));
    if (kind_ != 'f') return fmt::to_string(bits_);
    return size_ == 8 ? fmt::to_string(real()) : fmt::to_string(static_cast<float>(real()));
  }

 private:
  std::uint64_t sign() const { return std::uint64_t{1} << (8 * size_ - 1); }
  bool is_nan() const { return kind_ == 'f' && std::isnan(real()); }

  double real() const {
    if (size_ == 2) return std::bit_cast<_Float16>(static_cast<std::uint16_t>(bits_));
    if (size_ == 4) return std::bit_cast<float>(static_cast<std::uint32_t>(bits_));
    return std::bit_cast<double>(bits_);
  }

  // Its position among all the values of its type, from the lowest.
  std::uint64_t rank() const {
    if (kind_ == 'f' && bits_ >= sign()) return sign() - 1 - (bits_ - sign());
    return kind_ == 'f' || kind_ == 'i' ? bits_ ^ sign() : bits_;
  }

  char kind_;
  std::size_t size_;
  std::uint64_t bits_;
};

// A symbol that is only given a value has no layout in the job.
Array download(const DeviceBuffer& buffer, const Layout& stated) {
  const auto count = static_cast<std::int64_t>(buffer.count());
  Array array(stated.bytes() == buffer.bytes.size_bytes() ? stated : Layout(buffer.type, {count}));
  buffer.bytes.read_bytes(array.data);
  return array;
}

// Rewrites each pointer or handle in `right` as the left run has it, if both lead to the same
// place.
void match_pointers(const Array& left, Array& right, const DeviceBuffers& left_buffers,
                    const DeviceBuffers& right_buffers) {
  constexpr std::size_t size = sizeof(void*);
  const auto start = [](const DeviceBuffer& buffer) {
    return reinterpret_cast<std::uintptr_t>(buffer.bytes.address());
  };
  for (std::size_t at = 0; at + size <= left.data.size(); at += size) {
    const std::uint64_t ours = load_bits(left, at, size);
    const std::uint64_t theirs = load_bits(right, at, size);
    if (ours == theirs) continue;
    for (const auto& [name, buffer] : left_buffers) {
      const std::uint64_t offset = ours - start(buffer);
      const DeviceBuffer& twin = right_buffers.at(name);
      const bool is_same =
          buffer.view ? ours == buffer.view->first_handle() && theirs == twin.view->first_handle()
                      : start(buffer) != 0 && offset <= buffer.bytes.size_bytes() &&
                            theirs == start(twin) + offset;
      if (is_same) {
        std::memcpy(&right.data[at], &ours, size);
      }
    }
  }
}

std::string show_element(const Array& array, std::size_t index) {
  const DataType& type = array.layout.type();
  std::string first = Number(array, index * type.size).to_string();
  if (type.kind != 'c') return first;
  return fmt::format("({}, {})", first,
                     Number(array, index * type.size + type.part_size()).to_string());
}

Difference measure(const std::string& name, const Array& left, const Array& right,
                   std::uint64_t allowed_ulps) {
  const DataType& type = left.layout.type();
  Difference difference{name, left.layout};
  for (std::size_t i = 0; i < left.layout.count(); ++i) {
    std::uint64_t ulps = 0;
    for (std::size_t at = i * type.size; at < (i + 1) * type.size; at += type.part_size()) {
      ulps = std::max(ulps, Number(left, at).ulps_from(Number(right, at)));
    }
    difference.most_ulps = std::max(difference.most_ulps, ulps);
    if (ulps <= allowed_ulps || difference.count++ > 0) continue;
    difference.first = i;
    difference.left = show_element(left, i);
    difference.right = show_element(right, i);
    difference.ulps = ulps;
  }
  return difference;
}

}  // namespace

std::optional<Difference> Comparer::compare(const Job& job, const DeviceBuffers& left,
                                            const DeviceBuffers& right, bool only_results) {
  for (const auto* group : {&job.buffers, &job.symbols}) {
    for (const auto& [name, buffer] : *group) {
      if (only_results && !buffer.is_result()) continue;
      const Array ours = download(left.at(name), buffer.contents.layout);
      Array theirs = download(right.at(name), buffer.contents.layout);
      if (ours.data.empty() ||
          std::memcmp(ours.data.data(), theirs.data.data(), ours.data.size()) == 0) {
        continue;
      }
      match_pointers(ours, theirs, left, right);
      const std::uint64_t allowed = is_floating(ours.layout.type()) ? allowed_ulps_ : 0;
      Difference difference = measure(name, ours, theirs, allowed);
      if (difference.count > 0) return difference;
      most_allowed_ulps_ = std::max(most_allowed_ulps_, difference.most_ulps);
      if (difference.most_ulps > 0) right.at(name).bytes.write_bytes(ours.data);
    }
  }
  return std::nullopt;
}

}  // namespace lanewise::cli
