#include "arguments.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <complex>
#include <ranges>

#include "buffer.h"
#include "support/ieee_arithmetic.h"
#include "texture.h"

namespace lanewise::python {
namespace {

using Kind = Type::Kind;

// For a value with no parameter or field to go to. The launch then says what is missing.
constexpr std::nullptr_t placeholder = nullptr;

bool is_aggregate(const Type& type) {
  return type.kind == Kind::record || type.kind == Kind::array;
}

// C++ lets bytes pass for bools, and complex numbers for their parts. A dtype says what the values
// mean, so here that is a mistake.
void check_meaning(const Type& pointee, ElementType element) {
  if (pointee.kind == element.kind || pointee.kind == Kind::none) return;
  if (element.kind == Kind::complex) {
    throw UsageError(fmt::format("got an array of complex{}; for its parts, pass a view as reals",
                                 element.size * 8));
  }
  if (pointee.kind == Kind::boolean && element.kind != Kind::none) {
    throw UsageError(fmt::format("got an array of {}", DataType(element).name()));
  }
}

// The elements that the launch should check. Those for a struct or a vector type are checked
// here, and a table of addresses may be signed, as PyTorch's are.
ElementType element_for(const Type& pointee, ElementType element, const Fields* fields,
                        std::size_t bytes) {
  if (fields && (is_aggregate(pointee) || pointee.kind == Kind::complex)) fields->check(pointee);
  if (pointee.kind == Kind::pointer && element.kind == Kind::signed_integer &&
      element.size == pointee.size) {
    return {Kind::unsigned_integer, element.size};
  }
  if (!is_aggregate(pointee)) {
    check_meaning(pointee, element);
    return element;
  }
  check_numbers_for(pointee, element);
  if (pointee.size == 0 || bytes % pointee.size == 0) return {};
  throw UsageError(fmt::format("the array's {} bytes are not a whole number of {}-byte elements",
                               bytes, pointee.size));
}

double to_double(nb::handle number) {
  const IeeeArithmetic arithmetic;  // for widening NumPy's float32
  const double value = PyFloat_AsDouble(number.ptr());
  if (value != -1 || !PyErr_Occurred()) return value;
  PyErr_Clear();
  throw UsageError("the number does not fit");
}

// Catches a count in a pointer's place, and the host's memory on a GPU. An array's end is allowed.
void check_address(const Device& device, std::uintptr_t address) {
  const bool is_in_scratch_buffer = address >> 63 != 0;
  if (is_in_scratch_buffer) return;
  const auto is_memory = [&](std::uintptr_t byte) {
    if (device.kind() == DeviceKind::cpu) {
      return msync(reinterpret_cast<void*>(byte - byte % getpagesize()), 1, MS_ASYNC) == 0;
    }
    try {
      return !device.view_bytes(reinterpret_cast<void*>(byte), 1).empty();
    } catch (const UsageError&) {
      return false;
    }
  };
  if (is_memory(address) || is_memory(address - 1)) return;
  throw UsageError(fmt::format("the address {:#x} is not memory of {}", address, device.id()));
}

[[noreturn, gnu::cold]] void blame(std::string_view owner, const Type& type, std::string_view name,
                                   const UsageError& error) {
  throw UsageError(fmt::format("{} ({}{}{}): {}", owner, type.name, name.empty() ? "" : " ", name,
                               error.what()));
}

}  // namespace

std::optional<Device> Arguments::find_device() {
  std::optional<Device> device;
  const Py_ssize_t count = Py_SIZE(values_.ptr());
  arrays_.reserve(count);
  for (Py_ssize_t i = 0; i < count; ++i) {
    PyObject* value = PyTuple_GetItem(values_.ptr(), i);
    if (!PyLong_CheckExact(value) && !PyFloat_CheckExact(value))
      search_for_device(value, 0, device);
  }
  return device;
}

void Arguments::search_for_device(nb::handle value, int depth, std::optional<Device>& device) {
  constexpr int deepest_struct = 8;
  const auto note = [&](const Device& found) {
    if (!device || (*device != found && device->kind() == DeviceKind::cpu)) device = found;
  };
  const ValueKind kind = ValueKind::of(value);
  if (kind.sort == ValueKind::array) {
    try {
      Array array = kind.reader(value);
      const auto& [memory, element, offset, is_part] = array.place;
      const bool is_structured_scalar = array.is_numpy && array.is_read_only &&
                                        element.kind == Kind::record &&
                                        memory.size() == element.size;
      if (!is_structured_scalar) note(array.device);
      if (depth == 0) arrays_.emplace_back(value, std::move(array));
    } catch (const UsageError&) {  // NOLINT(bugprone-empty-catch)
      // Converting it fails again, and can name the parameter.
    }
  } else if (kind.sort == ValueKind::buffer) {
    note(nb::cast<const Buffer&>(value).memory.device());
  } else if (kind.sort == ValueKind::texture) {
    note(nb::cast<const TextureWithOwners&>(value).texture.memory().device());
  } else if (kind.sort == ValueKind::strided) {
    search_for_device(nb::cast<const Strided&>(value).array, depth + 1, device);
  } else if ((kind.sort == ValueKind::list || kind.sort == ValueKind::dict) &&
             depth < deepest_struct) {
    const nb::object parts =
        kind.sort == ValueKind::dict ? value.attr("values")() : nb::borrow(value);
    for (const nb::handle part : parts) search_for_device(part, depth + 1, device);
  }
}

void Arguments::add_owners(const auto& owners) {
  owners_ |= *owners;
  if (kept_) kept_->owners.add(owners);
}

Kernel::Arguments Arguments::convert(const KernelWithOwners& kernel, Operands* kept) {
  const Signature& signature = kernel.signature();
  const nb::handle values = values_;
  const std::size_t count = Py_SIZE(values.ptr());
  device_ = kernel.device();
  kept_ = kept;
  is_checked_ = kernel.is_checked;
  add_owners(kernel.owners);
  if (count != signature.parameters.size()) {
    converted_.resize(count, placeholder);
    return converted_;
  }
  converted_.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    const Field& parameter = signature.parameters[i];
    try {
      const nb::handle value = PyTuple_GetItem(values.ptr(), static_cast<Py_ssize_t>(i));
      converted_.push_back(convert(value, {parameter.type, parameter.is_written}));
    } catch (const UsageError& error) {
      blame(fmt::format("kernel '{}', argument {}", signature.name, i + 1), parameter.type,
            parameter.name, error);
    }
  }
  if (kept) kept->owners.add(owners_);
  return converted_;
}

const Argument& Arguments::convert(const Device& device, const Symbol& variable,
                                   Operands& kept) try {
  device_ = device;
  kept_ = &kept;
  return converted_.emplace_back(convert(nb::object(values_[0]), {variable.type}));
} catch (const UsageError& error) {
  blame("the variable", variable.type, variable.name, error);
}

// For an object that was made here, or that a list could lose while the GIL is released.
void Arguments::hold(nb::handle value) { values_ = nb::make_tuple(values_, value); }

Argument Arguments::convert(nb::handle value, const Target& target) {
  if (arrays_used_ < arrays_.size() && arrays_[arrays_used_].first.is(value)) {
    return from_array(value, arrays_[arrays_used_++].second, target, false);
  }
  const ValueKind kind = ValueKind::of(value);
  switch (kind.sort) {
    case ValueKind::none:
      if (target.type.kind != Kind::pointer) throw UsageError("only a pointer can be None");
      return nullptr;
    case ValueKind::truth:
      return PyObject_IsTrue(value.ptr()) == 1;
    case ValueKind::integer:
      return from_integer(value, target.type);
    case ValueKind::real:
      return to_double(value);
    case ValueKind::complex:
      return std::complex(PyComplex_RealAsDouble(value.ptr()), PyComplex_ImagAsDouble(value.ptr()));
    case ValueKind::array:
      return from_array(value, kind.reader(value), target, false);
    case ValueKind::buffer:
      return from_buffer(value, target.type);
    case ValueKind::texture: {
      const auto& [texture, owners] = nb::cast<const TextureWithOwners&>(value);
      add_owners(owners);
      return texture;
    }
    case ValueKind::strided: {
      const nb::handle array = nb::cast<const Strided&>(value).array;
      const ArrayReader reader = ValueKind::of(array).reader;
      return reader ? from_array(array, reader(array), target, true) : convert(array, target);
    }
    case ValueKind::parameter:
      return visit_parameter(nb::cast<const Argument::Changing&>(value),
                             [](const auto& parameter) { return Argument(parameter); });
    case ValueKind::list:
      return from_list(value, target.type);
    case ValueKind::dict:
      return from_dict(value, target.type);
    case ValueKind::other:
      break;
  }
  if (name_of_type(value).starts_with("cupy.")) {
    if (device_->kind() == DeviceKind::cpu) throw UsageError("CuPy's objects work only on a GPU");
    owners_ |= owner::cupy;
  }
  const nb::object simple = simplify(value);
  hold(simple);
  return convert(simple, target);
}

Argument Arguments::from_integer(nb::handle value, const Type& type) {
  int overflow = 0;
  const std::int64_t number = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
  if (number == -1 && PyErr_Occurred()) throw nb::python_error();
  if (overflow == 0 && type.kind != Kind::pointer) return number;
  std::uint64_t wide = 0;
  if (!nb::try_cast(nb::int_(value), wide)) {
    if (type.kind == Kind::floating || type.kind == Kind::bfloat16) return to_double(value);
    throw UsageError(overflow ? "the integer does not fit" : "an address cannot be negative");
  }
  if (type.kind != Kind::pointer) return wide;
  if (wide == 0) return nullptr;
  check_address(*device_, wide);
  owners_ |= Owners::anyone(*device_);
  owners_ |= owner::lanewise;
  return Argument::address(reinterpret_cast<void*>(wide));
}

Argument Arguments::from_buffer(nb::handle value, const Type& type) {
  const auto& buffer = nb::cast<const Buffer&>(value);
  const AnyBuffer& memory = buffer.memory;
  add_owners(buffer.owners);
  if (type.kind != Kind::pointer) return memory;
  const ElementType given = memory.element_type();
  const ElementType element =
      element_for(type.element.front(), given, buffer.type.fields().get(), memory.size_bytes());
  if (!is_flat(buffer.shape)) note_order(buffer.is_column_major);
  if (element == given) return memory;
  return memory.reinterpret(element);
}

Argument Arguments::from_array(nb::handle source, const Array& array, const Target& target,
                               bool is_strided) {
  if (target.type.kind != Kind::pointer) return from_contents(source, array, target.type);
  // Leaving a view works, but is a bug to report.
  if (is_checked_ && !array.is_whole())
    return from_array(source, array.as_whole(), target, is_strided);
  const Type& pointee = target.type.element.front();
  const bool is_written = target.is_written.value_or(!pointee.is_const);
  if (array.device != *device_) {
    throw UsageError(fmt::format("the array is on {} but the kernel is on {}", array.device.id(),
                                 device_->id()));
  }
  if (!array.is_contiguous() && !is_strided) {
    throw UsageError(
        "the array is a strided view; pass a contiguous copy, or lanewise.strided(array) if the "
        "kernel handles the strides");
  }
  if (array.is_read_only && is_written) {
    throw UsageError("the array is read-only but the kernel may write it");
  }
  owners_ |= array.owners_if(is_written);
  has_arrays_ = true;
  if (!is_strided && array.is_row_major != array.is_column_major) note_order(array.is_column_major);
  Argument::Borrowed place = array.in_base();
  place.element = element_for(pointee, place.element, array.fields.get(),
                              is_strided ? 0 : array.place.memory.size());
  if (!kept_ && !array.lease.is_valid()) return place;
  const AnyBuffer own = kept_ ? kept_->add(array, source) : array.view(source);
  const std::size_t rest = own.size() - array.place.offset;
  return own.slice(array.place.offset, rest - rest % place.element.size).reinterpret(place.element);
}

// A kernel sees only addresses, so it would take a transposed view for the array itself.
void Arguments::note_order(bool is_column_major) {
  if (std::exchange(is_column_major_, is_column_major) != !is_column_major) return;
  throw UsageError(
      "the launch mixes arrays in C's order with arrays in Fortran's, such as a transposed view; "
      "pass a copy in the other order, or lanewise.strided(array) if the kernel expects that "
      "layout");
}

// A NumPy array for a parameter that is passed by value.
Argument Arguments::from_contents(nb::handle source, const Array& array, const Type& type) {
  const auto& [memory, element, offset, is_part] = array.place;
  const bool is_single = memory.size() == element.size;
  if (!array.is_numpy || !(is_single || is_aggregate(type))) {
    throw UsageError("got an array, but the parameter is not a pointer");
  }
  if (element.kind == Kind::record && array.is_row_major) {
    if (array.fields && memory.size() == type.size) array.fields->check(type);
    // The bytes may hold addresses.
    if (device_->kind() == DeviceKind::cpu) owners_ |= owner::host;
    return Argument::bytes(memory);
  }
  return convert(source.attr(is_aggregate(type) ? "tolist" : "item")(), {type});
}

Argument Arguments::from_list(nb::handle values, const Type& type) {
  if (type.kind == Kind::pointer) throw UsageError("expected an array, got a list");
  const nb::tuple items(values);
  hold(items);
  Argument::Elements elements;
  for (const nb::handle item : items) {
    const std::size_t index = elements.size();
    elements.push_back(type.kind == Kind::array     ? convert(item, {type.element.front()})
                       : index < type.fields.size() ? convert(item, {type.fields[index].type})
                                                    : placeholder);
  }
  return Argument::elements(std::move(elements));
}

Argument Arguments::from_dict(nb::handle values, const Type& type) {
  const nb::tuple items(values.attr("items")());
  hold(items);
  const auto last_first = type.fields | std::views::reverse;
  Argument::Fields fields;
  for (const nb::handle item : items) {
    const std::string name = nb::str(nb::handle(item[0])).c_str();
    const auto field = std::ranges::find(last_first, name, &Field::name);
    fields.emplace_back(name,
                        field == last_first.end() ? placeholder : convert(item[1], {field->type}));
  }
  return Argument::fields(std::move(fields));
}

}  // namespace lanewise::python
