#pragma once

// The protocol's structs as bytes. This header is slow to compile: include it in few files.

#include <cereal/archives/binary.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/set.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>
#include <string>
#include <string_view>

#include "lanewise/cache_key.h"
#include "lanewise/choices.h"
#include "lanewise/dim3.h"
#include "lanewise/signature.h"

namespace lanewise {

void serialize(auto& archive, CacheKey& key) { archive(key.high, key.low); }

void serialize(auto& archive, Dim3& dim) { archive(dim.x, dim.y, dim.z); }

void serialize(auto& archive, CodeChoices& choices) {
  archive(choices.vector_bits, choices.lanes, choices.unroll, choices.prefetch_distance,
          choices.speculation, choices.wide_access, choices.streaming_stores,
          choices.private_atomics, choices.loop_reordering, choices.coarsening);
}

void serialize(auto& archive, Remark& remark) { archive(remark.place, remark.text); }

void serialize(auto& archive, Type& type) {
  archive(type.kind, type.name, type.size, type.alignment, type.is_const, type.element,
          type.fields);
}

void serialize(auto& archive, Field& field) {
  archive(field.name, field.type, field.offset, field.is_written, field.bits, field.first_bit);
}

void serialize(auto& archive, Signature& signature) {
  archive(signature.name, signature.parameters, signature.argument_bytes,
          signature.max_threads_per_block);
}

namespace protocol {

template <class T>
std::string encode(const T& value) {
  std::ostringstream bytes;
  cereal::BinaryOutputArchive{bytes}(value);
  return std::move(bytes).str();
}

template <class T>
T decode(std::string_view bytes) {
  std::istringstream stream{std::string(bytes)};
  T value;
  cereal::BinaryInputArchive{stream}(value);
  return value;
}

}  // namespace protocol
}  // namespace lanewise
