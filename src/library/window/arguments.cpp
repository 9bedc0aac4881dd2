#include "window/arguments.h"

#include "core/allocation.h"

namespace lanewise::window {
namespace {

constexpr std::size_t word_bytes = 8;

struct Leaf {
  std::size_t begin, end;
  Scalar::Kind kind = Scalar::Kind::integer;
};

void add_leaves(const Type& type, std::size_t place, std::vector<Leaf>& leaves) {
  using enum Type::Kind;
  for (const Field& field : type.fields) {
    const std::size_t begin = place + field.offset;
    if (field.bits == 0) add_leaves(field.type, begin, leaves);
    if (field.bits != 0) leaves.push_back({begin, begin + (field.first_bit + field.bits + 7) / 8});
  }
  if (type.kind == array) {
    const Type& element = type.element.front();
    for (std::size_t at = 0; element.size > 0 && at < type.size; at += element.size)
      add_leaves(element, place + at, leaves);
  } else if (type.fields.empty() && !(type.kind == record && type.size == 1)) {
    const Scalar::Kind kind = type.kind == floating || type.kind == bfloat16
                                  ? Scalar::Kind::floating
                              : type.kind == pointer ? Scalar::Kind::pointer
                                                     : Scalar::Kind::integer;
    leaves.push_back({place, place + type.size, kind});
  }
}

}  // namespace

Parts::Parts(std::span<const Field> fields) : words(core::find_address_words(fields)) {
  std::vector<Leaf> leaves;
  for (const Field& field : fields) add_leaves(field.type, field.offset, leaves);
  std::ranges::sort(leaves, {}, &Leaf::begin);
  for (auto next = leaves.begin(); next != leaves.end();) {
    Leaf leaf = *next;
    // The members of a union are plain bits.
    for (++next; next != leaves.end() && next->begin < leaf.end; ++next)
      leaf = {leaf.begin, std::max(leaf.end, next->end)};
    for (std::size_t at = leaf.begin; at < leaf.end; at += word_bytes) {
      scalars.push_back({static_cast<std::uint32_t>(at),
                         static_cast<std::uint8_t>(std::min(word_bytes, leaf.end - at)),
                         leaf.kind});
    }
  }
}

std::optional<Target> Target::find(core::DeviceState& device, std::uint32_t place,
                                   const void* address) {
  const core::Allocation* found = device.backend().addresses().find(address);
  if (!found || found->is_variable || found->array) return std::nullopt;
  return Target{place, *found->memory, static_cast<std::byte*>(const_cast<void*>(address)),
                found->base, found->bytes};
}

void Arguments::find_targets(core::DeviceState& device, const Parts& parts) {
  targets.clear();
  for (const core::AddressWord& word : parts.words) {
    const std::uint64_t value = word.in(reinterpret_cast<const std::byte*>(bytes.data()));
    const bool is_repeated = std::ranges::count(targets, word.place, &Target::place) > 0;
    if (value == 0 || !word.may_be_address(value) || is_repeated) continue;
    if (auto target = Target::find(device, word.place, reinterpret_cast<const void*>(value)))
      targets.push_back(*target);
  }
}

}  // namespace lanewise::window
