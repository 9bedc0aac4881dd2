#include "array.h"
#include "buffer.h"

namespace lanewise::python {
namespace {

using Self = nb::pointer_and_handle<Buffer>;

bool is_on_host(const Buffer& buffer) {
  if (buffer.location == Buffer::Location::opaque) return false;
  return buffer.location == Buffer::Location::pinned ||
         buffer.memory.device().kind() == DeviceKind::cpu;
}

// From now on, work on the buffer is ordered with whoever may be looking at it.
void* hand_over(const Buffer& buffer) {
  if (buffer.location == Buffer::Location::opaque) {
    throw nb::buffer_error("a TextureArray has no address to share");
  }
  void* address = buffer.memory.share_address();
  const Device device = buffer.memory.device();
  if (is_on_host(buffer)) {
    wait_for(device, *buffer.owners);
    *buffer.owners |= device.kind() == DeviceKind::cpu ? owner::host : Owners{};
  } else {
    *buffer.owners |= owner::borrower;
    Placement(device.default_stream(), *buffer.owners).submit([](const Stream&) {});
  }
  return address;
}

std::pair<int, int> dlpack_device(const Buffer& buffer) {
  if (is_on_host(buffer)) return {dlpack::cpu, 0};
  return {dlpack::cuda, buffer.memory.device().properties().index};
}

template <class Framework>
nb::object to_array(Self self, void* address, const std::vector<std::size_t>& shape,
                    dlpack::Number number) {
  const auto [device_type, index] = dlpack_device(*self.p);
  const auto make = [&]<class... Access>() {
    return nb::ndarray<Framework, Access...>(address, shape.size(), shape.data(), self.h, nullptr,
                                             number, device_type, index,
                                             self.p->is_column_major ? 'F' : 'C')
        .cast();
  };
  if (self.p->memory.is_read_only()) return make.template operator()<nb::ro>();
  return make();
}

nb::object host_view(Self self) {
  // NumPy then knows that the views of two slices have one base.
  const AnyBuffer& origin = self.p->origin;
  auto* start = static_cast<std::byte*>(origin.address());
  const std::ptrdiff_t first = static_cast<std::byte*>(hand_over(*self.p)) - start;
  const nb::object all =
      to_array<nb::numpy>(self, start, {origin.size_bytes()}, nb::dtype<std::uint8_t>());
  const nb::object bytes =
      all[nb::slice(first, first + static_cast<std::ptrdiff_t>(self.p->memory.size_bytes()))];
  return bytes.attr("view")(self.p->type.to_numpy())
      .attr("reshape")(self.p->shape, "order"_a = self.p->is_column_major ? "F" : "C");
}

nb::object to_numpy(Self self, nb::handle dtype, std::optional<bool> copy) {
  if (copy == false && !is_on_host(*self.p)) {
    throw UsageError("NumPy cannot use this buffer without a copy");
  }
  const bool shares = is_on_host(*self.p) && copy != true;
  nb::object values = shares ? host_view(self) : download(*self.p);
  if (self.p->type.element.kind == Type::Kind::bfloat16 && !dtype.is_none()) {
    values = helper("_interop", "from_bfloat16")(values, dtype);
  }
  return numpy().attr("asarray")(values, dtype);
}

Buffer copy_of(const Buffer& buffer) {
  const Device device = buffer.memory.device();
  const bool is_pinned = buffer.location == Buffer::Location::pinned;
  Buffer copy(
      device.allocate(buffer.memory.size_bytes(), {}, is_pinned ? Memory::pinned : Memory::device),
      buffer.type, buffer.shape);
  copy.is_column_major = buffer.is_column_major;
  if (is_pinned) copy.location = Buffer::Location::pinned;
  Placement(device.default_stream(), *buffer.owners).submit([&](const Stream& stream) {
    stream.copy(copy.memory, buffer.memory);
  });
  return copy;
}

nb::object to_capsule(Self self, std::optional<std::intptr_t> stream, const nb::kwargs& options) {
  const std::optional<dlpack::Number> number = to_dlpack(self.p->type.element);
  if (!number) throw nb::buffer_error("DLPack cannot describe structs");
  if (options.contains("copy") && nb::object(options["copy"]).is(Py_True)) {
    auto rest = nb::cast<nb::dict>(options.attr("copy")());
    nb::del(rest["copy"]);
    return nb::cast(copy_of(*self.p)).attr("__dlpack__")("stream"_a = stream, **rest);
  }
  const nb::object array = to_array<nb::array_api>(
      self, hand_over(*self.p), {self.p->shape.begin(), self.p->shape.end()}, *number);
  if (!is_on_host(*self.p) && stream != -1) {
    const Device device = self.p->memory.device();
    const Stream consumer = device.adopt_stream(reinterpret_cast<void*>(stream.value_or(0)));
    if (!consumer.is_captured()) consumer.wait(device.default_stream().record());
  }
  return array.attr("__dlpack__")(**options);
}

nb::dict cuda_array_interface(const Buffer& buffer) {
  if (is_on_host(buffer) || buffer.location == Buffer::Location::opaque) {
    throw nb::attribute_error("the buffer is not a GPU's ordinary memory");
  }
  // Libraries then turn to DLPack.
  if (buffer.type.element.kind == Type::Kind::bfloat16) {
    throw nb::attribute_error("this interface would call bfloat16 an integer");
  }
  const nb::object dtype = buffer.type.to_numpy();
  nb::dict fields;
  fields["version"] = 3;
  fields["data"] = nb::make_tuple(reinterpret_cast<std::uintptr_t>(hand_over(buffer)),
                                  buffer.memory.is_read_only());
  fields["shape"] = nb::tuple(nb::cast(buffer.shape));
  fields["typestr"] = dtype.attr("str");
  fields["descr"] = dtype.attr("descr");
  fields["stream"] =
      reinterpret_cast<std::uintptr_t>(buffer.memory.device().default_stream().native_handle());
  if (buffer.is_column_major) {
    Dimensions strides = Axes::packed(buffer.shape, /*is_column_major=*/true).strides;
    for (std::int64_t& stride : strides) stride *= buffer.type.element.size;
    fields["strides"] = nb::tuple(nb::cast(strides));
  }
  return fields;
}

}  // namespace

int export_host_memory(PyObject* buffer, Py_buffer* view, int flags) noexcept {
  view->obj = nullptr;
  try {
    if (!nb::inst_ready(buffer) || !is_on_host(*nb::inst_ptr<Buffer>(buffer))) {
      PyErr_SetString(PyExc_BufferError, "the buffer is not on the host");
      return -1;
    }
    // NumPy then turns to __array__, which knows what dtype is asked for.
    if (nb::inst_ptr<Buffer>(buffer)->type.element.kind == Type::Kind::bfloat16) {
      PyErr_SetString(PyExc_BufferError, "the buffer protocol would call bfloat16 an integer");
      return -1;
    }
    return PyObject_GetBuffer(nb::handle(buffer).attr("__array__")().ptr(), view, flags);
  } catch (nb::python_error& error) {
    error.restore();
    return -1;
  }
}

void bind_exports(nb::class_<Buffer>& type) {
  type.def("__array__", &to_numpy, "dtype"_a = nb::none(), "copy"_a = nb::none(),
           nb::sig("def __array__(self, dtype: object = None, copy: bool | None = None)"
                   " -> numpy.typing.NDArray[typing.Any]"))
      .def("__dlpack__", &to_capsule, "stream"_a = nb::none(), "options"_a)
      .def("__dlpack_device__", &dlpack_device)
      .def_prop_ro("__cuda_array_interface__", &cuda_array_interface);
}

}  // namespace lanewise::python
