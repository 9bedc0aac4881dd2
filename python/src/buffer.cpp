#include "buffer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "value_kind.h"

namespace lanewise::python {
namespace {

std::span<std::byte> bytes_of(nb::handle array) {
  return ValueKind::of(array).reader(array).place.memory;
}

const char* order_of(const Buffer& buffer) { return buffer.is_column_major ? "F" : "C"; }

void write(const Buffer& buffer, nb::handle values) {
  const nb::object given = numpy().attr("asarray")(values);
  const nb::object dtype = buffer.type.to_numpy();
  const nb::object given_dtype = given.attr("dtype");
  const bool has_own_dtype =
      given.is(values) || ValueKind::of(values).reader || nb::isinstance<Buffer>(values);
  if (has_own_dtype && element_of(given_dtype) != element_of(dtype)) {
    throw UsageError(fmt::format("cannot write {} values into a buffer of {}",
                                 nb::str(given_dtype).c_str(), nb::str(dtype).c_str()));
  }
  const auto shape = nb::cast<Dimensions>(given.attr("shape"));
  if (shape.size() > 1 && shape.size() == buffer.shape.size() && shape != buffer.shape) {
    throw UsageError(fmt::format("cannot write {} values into a buffer of {}",
                                 fmt::join(shape, "x"), fmt::join(buffer.shape, "x")));
  }
  copy_from_host(buffer, numpy().attr("asarray")(values, dtype, order_of(buffer)));
}

Buffer slice(const Buffer& buffer, std::size_t first, std::optional<std::size_t> count) {
  return buffer.part(count ? buffer.memory.slice(first, *count) : buffer.memory.slice(first),
                     buffer.type);
}

Buffer subscript(const Buffer& buffer, const nb::slice& range) {
  const auto [first, end, step, count] = range.compute(buffer.memory.size());
  if (step != 1) throw UsageError("a buffer's slice cannot have a step");
  if (buffer.shape.size() != 1) throw UsageError("only a flat buffer takes [:]; use slice()");
  return slice(buffer, first, count);
}

std::string describe(const Buffer& buffer) {
  return fmt::format("<Buffer of {} {} on {}>", fmt::join(buffer.shape, "x"), buffer.type.name(),
                     buffer.memory.device().id());
}

const std::array slots{PyType_Slot{Py_bf_getbuffer, reinterpret_cast<void*>(export_host_memory)},
                       PyType_Slot{}};

}  // namespace

Dimensions Buffer::dimensions_of(const Shape& shape) {
  const auto* count = std::get_if<std::int64_t>(&shape);
  return count ? Dimensions{*count} : std::get<Dimensions>(shape);
}

std::size_t Buffer::count_of(const Shape& shape) {
  const Dimensions dimensions = dimensions_of(shape);
  std::int64_t count = 1;
  for (const std::int64_t extent : dimensions) {
    if (extent < 0 || __builtin_mul_overflow(count, extent, &count)) {
      throw UsageError(fmt::format("a buffer cannot have the shape {}", dimensions));
    }
  }
  return count;
}

Buffer Buffer::view(nb::handle value) {
  if (nb::isinstance<Buffer>(value)) return nb::cast<Buffer>(value);
  Axes axes;
  const auto [array, source] = read_contiguous(value, &axes);
  Buffer buffer(array.typed(array.view(source)));
  const nb::object dtype = nb::getattr(source, "dtype", nb::none());
  if (derives_from(dtype.type(), "numpy", "dtype")) buffer.type = DataType(dtype);
  buffer.shape = std::move(axes.shape);
  buffer.is_part_of_array = array.base.size() != array.place.memory.size();
  buffer.is_column_major = !array.is_row_major;
  *buffer.owners = array.owners_if(!array.is_read_only);
  return buffer;
}

Buffer::Buffer(const AnyBuffer& bytes, DataType type, Dimensions shape)
    : memory(bytes.reinterpret(type.element)), type(std::move(type)), shape(std::move(shape)) {}

Buffer::Buffer(const AnyBuffer& typed)
    : Buffer(typed, DataType(typed.element_type()), {static_cast<std::int64_t>(typed.size())}) {}

Buffer Buffer::part(AnyBuffer elements, DataType part_type) const {
  Buffer result = *this;
  result.memory = std::move(elements);
  result.type = std::move(part_type);
  result.shape = {static_cast<std::int64_t>(result.memory.size())};
  result.is_column_major = false;
  return result;
}

void copy_from_host(const Buffer& buffer, nb::handle array) {
  const std::span<std::byte> bytes = bytes_of(array);
  wait_for(buffer.memory.device(), *buffer.owners);
  without_gil([&] { buffer.memory.write_bytes(bytes); });
}

nb::object download(const Buffer& buffer) {
  nb::object array = numpy().attr("empty")(buffer.shape, buffer.type.to_numpy(), order_of(buffer));
  const std::span<std::byte> bytes = bytes_of(array);
  wait_for(buffer.memory.device(), *buffer.owners);
  without_gil([&] { buffer.memory.read_bytes(bytes); });
  return array;
}

void bind_buffers(nb::module_& module) {
  nb::class_<Buffer> type(module, "Buffer", "Memory that one device's kernels can use.",
                          nb::type_slots(slots.data()), nb::is_weak_referenceable());
  type.def_prop_ro("device", [](const Buffer& self) { return self.memory.device(); })
      .def_prop_ro(
          "dtype", [](const Buffer& self) { return self.type.to_numpy(); },
          nb::sig("def dtype(self) -> numpy.dtype[typing.Any]"))
      .def_prop_ro(
          "shape", [](const Buffer& self) { return nb::tuple(nb::cast(self.shape)); },
          nb::sig("def shape(self) -> tuple[int, ...]"))
      .def_prop_ro("size", [](const Buffer& self) { return self.memory.size(); })
      .def_prop_ro("size_bytes", [](const Buffer& self) { return self.memory.size_bytes(); })
      .def_prop_ro("is_read_only", [](const Buffer& self) { return self.memory.is_read_only(); })
      .def_prop_ro("address",
                   [](const Buffer& self) {
                     return reinterpret_cast<std::uintptr_t>(self.memory.address());
                   })
      .def("__len__", [](const Buffer& self) { return self.memory.size(); })
      .def("__repr__", &describe)
      .def("slice", &slice, "first"_a, "count"_a = nb::none(),
           "The elements from `first` on, or `count` of them, in the order of memory.")
      .def("__getitem__", &subscript)
      .def(
          "reinterpret",
          [](const Buffer& self, nb::handle dtype) {
            const DataType other(dtype);
            return self.part(self.memory.reinterpret(other.element), other);
          },
          "dtype"_a, "The same bytes as elements of another type.")
      .def("read_only",
           [](Buffer self) {
             self.memory = self.memory.read_only();
             return self;
           })
      .def("download", &download, nb::sig("def download(self) -> numpy.typing.NDArray[typing.Any]"),
           "Waits for the device, and copies the buffer into a new NumPy array.")
      .def("write", &write, "values"_a,
           "Waits for the device, and copies values from the host into the whole buffer.");
  bind_exports(type);

  nb::class_<Strided>(module, "strided",
                      "Passes an array that has gaps by the address of its first element.")
      .def(nb::init<nb::object>(), "array"_a)
      .def_ro("array", &Strided::array);
}

}  // namespace lanewise::python
