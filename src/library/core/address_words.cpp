#include "core/address_words.h"

#include "support/types.h"

namespace lanewise::core {

std::vector<AddressWord> find_address_words(std::span<const Field> parameters) {
  std::vector<AddressWord> words;
  for (const Field& parameter : parameters) {
    visit_addresses(parameter.type, parameter.offset, [&](std::size_t place, const Type& part) {
      using enum AddressWord::Kind;
      const bool is_handle =
          part.name.ends_with("cudaTextureObject_t") || part.name.ends_with("cudaSurfaceObject_t");
      const AddressWord::Kind kind = part.kind == Type::Kind::pointer ? pointer
                                     : is_handle                      ? texture
                                                                      : either;
      // The compiler sees where a plain integer becomes a pointer, but not where a struct's does.
      if (kind == either && &part == &parameter.type) return;
      words.push_back({static_cast<std::uint32_t>(place), kind, parameter.is_written != false});
    });
  }
  return words;
}

}  // namespace lanewise::core
