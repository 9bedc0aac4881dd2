#include "array.h"

#include <fmt/format.h>

#include "elements.h"

namespace lanewise::python {
namespace {

using Extents = std::span<const std::int64_t>;

// A class's property, read without looking it up again for each object.
class Property {
 public:
  Property(nb::handle type, const char* name)
      : descriptor_(nb::getattr(type, name).release()),
        get_(reinterpret_cast<descrgetfunc>(
            PyType_GetSlot(Py_TYPE(descriptor_.ptr()), Py_tp_descr_get))) {}

  nb::object of(nb::handle object) const {
    PyObject* value = get_(descriptor_.ptr(), object.ptr(), nullptr);
    if (!value) throw nb::python_error();
    return nb::steal(value);
  }

 private:
  nb::handle descriptor_;
  descrgetfunc get_;
};

// Device::cuda takes a lock.
Device gpu(int index) {
  static std::optional<Device> last;
  static int last_index = 0;
  if (!last || last_index != index) last = Device::cuda(index);
  last_index = index;
  return *last;
}

bool is_packed(Extents shape, const std::int64_t* strides, std::int64_t step, bool from_last) {
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const std::size_t axis = from_last ? shape.size() - 1 - i : i;
    if (shape[axis] != 1 && strides[axis] != step) return false;
    step *= shape[axis];
  }
  return true;
}

// `strides` count `unit` bytes each, which is 1 or an element, and are null for row-major order.
Array lay_out(const Device& device, void* first, ElementType element, Extents shape,
              const std::int64_t* strides, std::int64_t unit) {
  auto* data = static_cast<std::byte*>(first);
  const auto size = static_cast<std::int64_t>(element.size);
  std::int64_t bytes = size;
  for (const std::int64_t extent : shape) bytes *= extent;
  Array array{device, {{data, data + bytes}, element}};
  const std::int64_t step = unit == 1 ? size : 1;
  if (!strides || bytes == 0 || is_packed(shape, strides, step, true)) return array;
  array.is_row_major = false;
  array.is_column_major = is_packed(shape, strides, step, false);
  std::int64_t lowest = 0;
  std::int64_t highest = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    (strides[axis] < 0 ? lowest : highest) += strides[axis] * unit * (shape[axis] - 1);
  }
  array.place = {
      {data + lowest, data + highest + size}, element, static_cast<std::size_t>(-lowest)};
  return array;
}

// For the libraries that describe a layout as NumPy does.
Array lay_out(const Device& device, nb::handle address, ElementType element, nb::handle shape,
              nb::handle strides) {
  const auto steps = nb::cast<std::optional<std::vector<std::int64_t>>>(strides);
  return lay_out(device, reinterpret_cast<void*>(nb::cast<std::uintptr_t>(address)), element,
                 nb::cast<std::vector<std::int64_t>>(shape), steps ? steps->data() : nullptr, 1);
}

bool is_on_host(int device_type) {
  if (device_type == dlpack::cpu || device_type == dlpack::cuda_host) return true;
  if (device_type == dlpack::cuda || device_type == dlpack::cuda_managed) return false;
  throw UsageError("the array is neither on the CPU nor on a CUDA GPU");
}

Array lay_out(const dlpack::Tensor& tensor, Owners owners_on_gpu) {
  const bool on_host = is_on_host(tensor.device.device_type);
  const ElementType element = element_of(tensor.dtype);
  Array array = lay_out(on_host ? Device::cpu() : gpu(tensor.device.device_id),
                        static_cast<std::byte*>(tensor.data) + tensor.byte_offset, element,
                        {tensor.shape, tensor.shape + tensor.ndim}, tensor.strides,
                        static_cast<std::int64_t>(element.size));
  array.owners = on_host ? owner::host : owners_on_gpu;
  return array;
}

// Asking for no format string saves most of the buffer protocol's cost.
Array read_numpy(nb::handle source, const ArrayReader& /*reader*/) {
  static const nb::handle dtype = PyUnicode_InternFromString("dtype");
  const ElementType element = element_of(nb::getattr(source, dtype));
  Py_buffer view;
  if (PyObject_GetBuffer(source.ptr(), &view, PyBUF_STRIDES) != 0) throw nb::python_error();
  Array array = lay_out(Device::cpu(), view.buf, element, {view.shape, view.shape + view.ndim},
                        view.strides, 1);
  array.owners = owner::host;
  array.is_numpy = true;
  array.is_read_only = view.readonly != 0;
  PyBuffer_Release(&view);
  return array;
}

// CuPy has no exchange API, and its attributes cost far less than its `__dlpack__`.
Array read_cupy(nb::handle source, const ArrayReader& /*reader*/) {
  static const struct {
    nb::handle array = nb::getattr(imported("cupy"), "ndarray");
    nb::handle pointer = nb::getattr(nb::getattr(imported("cupy"), "cuda"), "MemoryPointer");
    Property data{array, "data"}, dtype{array, "dtype"}, size{array, "size"},
        is_packed{array, "_c_contiguous"}, address{pointer, "ptr"}, device{pointer, "device_id"};
  } cupy;
  const nb::object data = cupy.data.of(source);
  const nb::object address = cupy.address.of(data);
  const Device device = gpu(static_cast<int>(PyLong_AsLong(cupy.device.of(data).ptr())));
  const ElementType element = element_of(cupy.dtype.of(source));
  const std::int64_t size = PyLong_AsLong(cupy.size.of(source).ptr());
  Array array =
      cupy.is_packed.of(source).is(Py_True)
          ? lay_out(device, PyLong_AsVoidPtr(address.ptr()), element, {&size, 1}, nullptr, 1)
          : lay_out(device, address, element, source.attr("shape"), source.attr("strides"));
  array.owners = owner::cupy;
  return array;
}

Array read_exchanged(nb::handle source, const ArrayReader& reader) {
  dlpack::Tensor tensor;
  if (reader.library->describe(source.ptr(), &tensor) != 0) throw nb::python_error();
  if (dlpack::Code{tensor.dtype.code} == dlpack::Code::Complex && nb::hasattr(source, "is_conj") &&
      nb::cast<bool>(source.attr("is_conj")())) {
    throw UsageError("the tensor's memory does not hold its conjugation; call resolve_conj()");
  }
  return lay_out(tensor, reader.owners);
}

nb::object export_capsule(nb::handle source) {
  const bool on_host = is_on_host(nb::cast<int>(source.attr("__dlpack_device__")()[0]));
  const nb::object stream = on_host ? nb::none() : nb::cast(dlpack::legacy_stream);
  try {
    return source.attr("__dlpack__")("stream"_a = stream, "max_version"_a = nb::make_tuple(1, 0));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError)) throw;
  }
  return source.attr("__dlpack__")("stream"_a = stream);
}

// A capsule that is never marked as used still owns its tensor.
Array read_capsule(nb::handle source, const ArrayReader& reader) {
  nb::object capsule = export_capsule(source);
  const bool is_versioned = PyCapsule_IsValid(capsule.ptr(), "dltensor_versioned") != 0;
  void* held =
      PyCapsule_GetPointer(capsule.ptr(), is_versioned ? "dltensor_versioned" : "dltensor");
  if (!held) throw nb::python_error();
  const auto* versioned = static_cast<const dlpack::VersionedTensor*>(held);
  Array array = lay_out(is_versioned ? versioned->tensor : *static_cast<dlpack::Tensor*>(held),
                        owner::legacy_stream);
  array.is_read_only = reader.is_immutable ||
                       (is_versioned && (versioned->flags & dlpack::VersionedTensor::read_only));
  array.lease = std::move(capsule);
  return array;
}

// Numba's and PyCUDA's way, which does not say which GPU holds the array.
Array read_cuda_interface(nb::handle source, const ArrayReader& /*reader*/) {
  const nb::object fields = source.attr("__cuda_array_interface__");
  const auto device = nb::cast<Device>(helper("_interop", "current_gpu")());
  Array array = lay_out(device, fields["data"][0], DataType(fields["typestr"]).element,
                        fields["shape"], fields.attr("get")("strides"));
  array.is_read_only = nb::cast<bool>(fields["data"][1]);
  array.owners = owner::legacy_stream;
  array.lease = nb::borrow(source);
  const nb::object stream = fields.attr("get")("stream");
  if (!stream.is_none()) Placement(device, array.owners, stream).submit([](const Stream&) {});
  return array;
}

}  // namespace

AnyBuffer Array::view(nb::handle source) const {
  return device.view_bytes(place.memory.data(), place.memory.size(),
                           keep(lease.is_valid() ? nb::handle(lease) : source));
}

AnyBuffer Array::typed(const AnyBuffer& bytes) const {
  return (is_read_only ? bytes.read_only() : bytes).reinterpret(place.element);
}

bool derives_from(nb::handle type, const char* module, const char* name) {
  const nb::object base = nb::getattr(imported(module), name, nb::none());
  return base.is_type() && PyType_IsSubtype(reinterpret_cast<PyTypeObject*>(type.ptr()),
                                            reinterpret_cast<PyTypeObject*>(base.ptr()));
}

ArrayReader ArrayReader::of(nb::handle type) {
  if (derives_from(type, "numpy", "ndarray") || derives_from(type, "numpy", "void")) {
    return {read_numpy};
  }
  if (derives_from(type, "cupy", "ndarray")) return {read_cupy};
  // JAX's exports do not say that its arrays must never change.
  const bool is_jax = std::string_view(nb::type_name(type).c_str()).starts_with("jax");
  const dlpack::Exchange* library = is_jax ? nullptr : find_exchange(type);
  if (library) return {read_exchanged, library, Owners::of(*library)};
  if (nb::hasattr(type, "__dlpack__")) return {.read = read_capsule, .is_immutable = is_jax};
  if (nb::hasattr(type, "__cuda_array_interface__")) return {read_cuda_interface};
  return {};
}

Array ArrayReader::operator()(nb::handle array) const {
  try {
    return read(array, *this);
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
    const std::string cause = nb::str(error.value()).c_str();
    throw UsageError(
        fmt::format("the array cannot be shared: {}", cause.substr(0, cause.find('\n'))));
  }
}

}  // namespace lanewise::python
