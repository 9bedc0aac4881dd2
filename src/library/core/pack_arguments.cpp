#include "core/pack_arguments.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <string>

#include "core/check_usage.h"
#include "core/numbers.h"
#include "core/texture_state.h"
#include "support/nearest.h"
#include "support/text.h"
#include "support/types.h"

namespace lanewise::core {
namespace {

using Kind = Type::Kind;

// A parameter, or a field or element within one.
struct Slot {
  const Type& type;
  std::byte* bytes;
  const Slot* parent;
  std::string_view name;  // empty for an element
  std::size_t index;
  const Field* declared = nullptr;  // null for an element or a variable

  Slot field(std::size_t i) const {
    return {type.fields[i].type, bytes + type.fields[i].offset, this, type.fields[i].name, i,
            &type.fields[i]};
  }
  Slot element(std::size_t i) const {
    return {type.element.front(), bytes + i * type.element.front().size, this, {}, i};
  }
  bool is_bit_field() const { return declared && declared->bits != 0; }
  // For a pointer. A kernel may cast const away.
  bool may_write() const {
    return !type.element.front().is_const || (declared && declared->is_written == true);
  }
  std::size_t position() const { return parent ? parent->position() : index + 1; }
  std::string path() const {
    if (!parent) return std::string(name);
    return parent->path() + (name.empty() ? fmt::format("[{}]", index) : fmt::format(".{}", name));
  }
};

bool overlap(const Field& a, const Field& b) {
  const auto begin = [](const Field& field) { return field.offset * 8 + field.first_bit; };
  const auto end = [&](const Field& field) {
    return begin(field) + (field.bits != 0 ? field.bits : field.type.size * 8);
  };
  return begin(a) < end(b) && begin(b) < end(a);
}

bool store_bit_field(std::byte* to, const Field& field, auto number) {
  unsigned __int128 value = 0;
  if (!store_number(reinterpret_cast<std::byte*>(&value), field.type, number)) return false;
  const int width = std::min<int>(field.bits, 8 * field.type.size);
  const bool is_signed = field.type.kind == Kind::signed_integer;
  const long double limit = std::ldexp(1.0L, is_signed ? width - 1 : width);
  if (number >= limit || number < -limit) return false;
  for (int bit = 0; bit < width; ++bit) {
    const int at = field.first_bit + bit;
    if (value >> bit & 1) to[at / 8] |= std::byte{1} << at % 8;
  }
  return true;
}

bool takes_fractions(const Type& type) { return is_floating(type) || type.kind == Kind::complex; }

std::string list_parameters(const Signature& signature) {
  std::string list;
  for (const Field& parameter : signature.parameters) {
    list += fmt::format("{}{}{}{}", list.empty() ? "" : ", ", parameter.type.name,
                        parameter.name.empty() ? "" : " ", parameter.name);
  }
  return list;
}

class Packer {
 public:
  // Without a signature, the slots are a variable's.
  Packer(const DeviceState& device, const Signature* signature, const std::byte* packed,
         Reach& reach, References* references)
      : device_(device),
        signature_(signature),
        packed_(packed),
        reach_(reach),
        references_(references) {}

  void pack(const Slot& slot, const Argument& argument) {
    std::visit([&](const auto& value) { store(slot, value); }, argument.value());
  }

 private:
  template <class... Values>
  [[noreturn, gnu::cold]] void fail(const Slot& slot, fmt::format_string<Values...> format,
                                    Values&&... values) const {
    const std::string path = slot.path();
    const std::string owner =
        signature_ ? fmt::format("kernel '{}', argument {}", signature_->name, slot.position())
                   : "the variable";
    throw UsageError(fmt::format("{} ({}{}{}): {}", owner, slot.type.name, path.empty() ? "" : " ",
                                 path, fmt::format(format, std::forward<Values>(values)...)));
  }

  [[noreturn, gnu::cold]] void mismatch(const Slot& slot, std::string_view found) const {
    const Type& type = slot.type;
    const char* wanted = type.kind == Kind::pointer ? "a buffer"
                         : type.kind == Kind::array ? "an array"
                         : takes_fractions(type)    ? "a number"
                         : is_number(type)          ? "an integer"
                                                    : "a struct";
    fail(slot, "expected {}, got {}", wanted, found);
  }

  void store(const Slot& slot, auto number) {
    if (slot.type.kind == Kind::complex) return store(slot.field(0), number);
    if (!is_number(slot.type)) mismatch(slot, fmt::format("the number {}", number));
    const bool fits = slot.is_bit_field() ? store_bit_field(slot.bytes, *slot.declared, number)
                                          : store_number(slot.bytes, slot.type, number);
    if (!fits) fail(slot, "{} does not fit", number);
  }

  void store(const Slot& slot, Argument::Real real) {
    if (!real.may_be_integer && !takes_fractions(slot.type)) {
      mismatch(slot, fmt::format("the floating-point number {}", real.value));
    }
    store(slot, real.value);
  }

  void store(const Slot& slot, Argument::Complex number) {
    const auto& parts = slot.type.fields;
    if (parts.size() != 2 || !std::ranges::all_of(parts, is_floating, &Field::type)) {
      mismatch(slot, "a complex number");
    }
    store(slot.field(0), number.real);
    store(slot.field(1), number.imag);
  }

  void store(const Slot& slot, const Argument::Changing& parameter) {
    if (slot.type.kind == Kind::complex) return store(slot.field(0), parameter);
    if (slot.is_bit_field()) fail(slot, "a bit-field cannot take a graph's parameter");
    if (const auto* real = std::get_if<double>(&parameter.value)) {
      store(slot, Argument::Real{*real, false});
    } else {
      std::visit([&](auto number) { store(slot, number); }, parameter.value);
    }
    if (references_) references_->parameters.push_back({place_of(slot), parameter.id, &slot.type});
  }

  std::size_t place_of(const Slot& slot) const { return slot.bytes - packed_; }

  void reach_further() {
    reach_.add_unknown();
    if (references_) references_->reaches_further = true;
  }

  // The slot holds its bytes. A graph keeps no buffer for an address, and so assumes nothing.
  void follow_addresses(const Slot& slot) {
    visit_addresses(slot.type, 0, [&](std::size_t offset, const Type& part) {
      const void* address = nullptr;
      std::memcpy(static_cast<void*>(&address), slot.bytes + offset, sizeof address);
      if (!address || part.kind != Kind::pointer) return;
      reach_.add_address(device_, address, !slot.declared || slot.declared->is_written != false);
      if (holds_pointer(part.element.front())) reach_further();
      if (references_) references_->reaches_further = true;
    });
  }

  void store(const Slot& slot, Argument::Address address) {
    if (slot.type.kind != Kind::pointer) mismatch(slot, "an address");
    std::memcpy(slot.bytes, static_cast<const void*>(&address.value), sizeof address.value);
    follow_addresses(slot);
  }

  void store(const Slot& slot, const AnyBuffer& buffer) {
    if (slot.type.kind != Kind::pointer) mismatch(slot, "a buffer");
    Allocation* allocation = Access::allocation(buffer);
    if (!allocation) return;
    const Type& pointee = slot.type.element.front();
    check_buffer(slot, buffer, pointee);
    const void* address = Access::address(buffer);
    reach_.add(*allocation, address);
    if (holds_pointer(pointee)) reach_further();
    const bool is_only_read = slot.declared && slot.declared->is_written == false;
    if (allocation->is_variable && !is_only_read) allocation->may_change_unseen = true;
    if (allocation->is_part) reach_further();
    if (references_) {
      references_->pointers.push_back({place_of(slot), buffer, slot.may_write()});
    } else if (allocation->is_placeholder) {
      fail(slot, "a graph's scratch buffer can be used only by that graph's nodes");
    }
    std::memcpy(slot.bytes, static_cast<const void*>(&address), sizeof address);
  }

  void store(const Slot& slot, const Argument::Borrowed& borrowed) {
    const auto& [memory, element, offset, is_part] = borrowed;
    if (slot.type.kind != Kind::pointer) mismatch(slot, "a buffer");
    if (offset > memory.size()) fail(slot, "the offset lies outside the memory");
    if (references_) {
      const std::size_t rest = memory.size() - offset;
      return store(slot, device_.handle().view_bytes(borrowed, rest - rest % element.size));
    }
    const Type& pointee = slot.type.element.front();
    const void* address = memory.data() + offset;
    check_elements(slot, address, element, pointee);
    reach_.add(memory, address);
    if (is_part || holds_pointer(pointee)) reach_further();
    std::memcpy(slot.bytes, static_cast<const void*>(&address), sizeof address);
  }

  void check_buffer(const Slot& slot, const AnyBuffer& buffer, const Type& pointee) const {
    const DeviceState& owner = Access::allocation(buffer)->device;
    if (&owner != &device_) {
      fail(slot, "the buffer is on {} but the kernel is on {}", owner.id(), device_.id());
    }
    if (Access::allocation(buffer)->array) {
      fail(slot, "kernels reach an array only through a texture or a surface");
    }
    check_elements(slot, Access::address(buffer), buffer.element_type(), pointee);
    if (buffer.is_read_only() && !pointee.is_const) {
      fail(slot, "the buffer is read-only but the pointer is not to const");
    }
    if (buffer.is_read_only() && slot.may_write()) {
      fail(slot, "the buffer is read-only but the kernel casts const away and may write it");
    }
  }

  void check_elements(const Slot& slot, const void* address, ElementType element,
                      const Type& pointee) const {
    if (!is_made_of(pointee, element)) fail(slot, "got a buffer of {}", describe(element));
    if ((reinterpret_cast<std::uintptr_t>(address) & (pointee.alignment - 1)) != 0) {
      fail(slot, "the address is not a multiple of {} bytes", pointee.alignment);
    }
  }

  void store(const Slot& slot, const AnyTexture& given) {
    const TextureState& texture = Access::state(given);
    const Allocation& allocation = *Access::allocation(texture.memory());
    const std::uint64_t handle = texture.handle();
    const char* other_type = texture.is_surface() ? "cudaTextureObject_t" : "cudaSurfaceObject_t";
    if (slot.type.kind != Kind::unsigned_integer || slot.type.size != sizeof handle ||
        slot.type.name.ends_with(other_type)) {
      fail(slot, "it cannot take a {}", texture.noun());
    }
    if (&allocation.device != &device_) {
      fail(slot, "the {} is on {} but the kernel is on {}", texture.noun(), allocation.device.id(),
           device_.id());
    }
    reach_.add_texture(allocation, {static_cast<std::uint32_t>(place_of(slot)), texture.format()});
    if (references_) references_->textures.push_back({place_of(slot), Access::shared_state(given)});
    std::memcpy(slot.bytes, &handle, sizeof handle);
  }

  void store(const Slot& slot, Argument::Bytes bytes) {
    const Type& type = slot.type;
    const bool is_struct_on_host = is_floating(type) && type.size == 2;
    if ((is_number(type) && !is_struct_on_host) || type.kind == Kind::pointer) {
      mismatch(slot, "a struct");
    }
    if (bytes.size() != type.size) fail(slot, "expected {} bytes, got {}", type.size, bytes.size());
    std::memcpy(slot.bytes, bytes.data(), bytes.size());
    if (holds_pointer(type)) follow_addresses(slot);
  }

  void store(const Slot& slot, const Argument::Elements& values) {
    const Type& type = slot.type;
    const bool is_array = type.kind == Kind::array;
    if (!is_array && !is_struct(type)) mismatch(slot, "a list");
    const std::size_t count =
        is_array ? type.size / std::max<std::size_t>(type.element[0].size, 1) : type.fields.size();
    if (values.size() != count) fail(slot, "expected {} values, got {}", count, values.size());
    for (std::size_t i = 0; i < count; ++i) {
      pack(is_array ? slot.element(i) : slot.field(i), values[i]);
    }
  }

  void store(const Slot& slot, const Argument::Fields& values) {
    if (!is_struct(slot.type)) mismatch(slot, "named fields");
    for (const auto& [name, value] : values) pack(slot.field(find_field(slot, name)), value);
    for (const Field& field : slot.type.fields) check_given_once(slot, field, values);
  }

  std::size_t find_field(const Slot& slot, const std::string& name) const {
    const auto& fields = slot.type.fields;
    // From the end, because a struct's own field hides its base's.
    for (std::size_t i = fields.size(); i-- > 0;) {
      if (fields[i].name == name) return i;
    }
    if (slot.type.kind == Kind::complex) {
      if (name == "real" || name == "re" || name == "x") return 0;
      if (name == "imag" || name == "im" || name == "y") return 1;
    }
    std::vector<std::string> names(fields.size());
    std::ranges::transform(fields, names.begin(), &Field::name);
    fail(slot, "no field is named '{}'{}", name, suggest_nearest(name, names));
  }

  // Fields that overlap are a union's, and one of them stands for all.
  void check_given_once(const Slot& slot, const Field& field,
                        const Argument::Fields& values) const {
    if (field.type.kind == Kind::record && field.type.fields.empty()) return;
    int covering = 0;
    bool is_given = false;
    for (const auto& value : values) {
      const Field& given = slot.type.fields[find_field(slot, value.first)];
      is_given |= &given == &field;
      covering += &given == &field || overlap(given, field) ? 1 : 0;
    }
    if (covering == 0) fail(slot, "field '{}' is missing", field.name);
    if (covering > 1 && is_given) fail(slot, "field '{}' is given more than once", field.name);
  }

  const DeviceState& device_;
  const Signature* signature_;
  const std::byte* packed_;
  Reach& reach_;
  References* references_;
};

}  // namespace

void pack_arguments(const DeviceState& device, const Signature& signature,
                    std::span<const Argument> arguments, std::byte* packed, Reach& reach,
                    References* references) {
  const auto& parameters = signature.parameters;
  if (arguments.size() != parameters.size()) {
    throw UsageError(fmt::format("kernel '{}' takes {} ({}), got {}", signature.name,
                                 counted(parameters.size(), "argument"), list_parameters(signature),
                                 arguments.size()));
  }
  std::memset(packed, 0, signature.argument_bytes);
  Packer packer(device, &signature, packed, reach, references);
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const Field& parameter = parameters[i];
    packer.pack({parameter.type, packed + parameter.offset, nullptr, parameter.name, i, &parameter},
                arguments[i]);
  }
}

References pack_variable(const DeviceState& device, const Symbol& variable, const Argument& value,
                         std::byte* packed) {
  Reach reach;
  References references;
  Packer(device, nullptr, packed, reach, &references)
      .pack({variable.type, packed, nullptr, variable.name, 0}, value);
  for (const auto& pointer : references.pointers) check_has_memory(pointer.buffer);
  return references;
}

}  // namespace lanewise::core
