#pragma once

#include <numeric>
#include <vector>

#include "lanewise/lanewise.h"

namespace lanewise::test {

// 1, 2, 3 and so on.
inline std::vector<float> counting(std::size_t count) {
  std::vector<float> values(count);
  std::iota(values.begin(), values.end(), 1.0F);
  return values;
}

template <class T>
TextureArray array_of(const Device& device, const TextureShape& shape,
                      const std::vector<T>& values) {
  const TextureArray array(device, ElementType::of<T>(), shape);
  array.write_bytes(std::as_bytes(std::span(values)));
  return array;
}

inline std::array<AddressMode, 3> everywhere(AddressMode mode) { return {mode, mode, mode}; }

}  // namespace lanewise::test
