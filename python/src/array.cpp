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

// The same for a method without arguments, while the objects keep to one class.
class Method {
 public:
  explicit Method(const char* name) : name_(name) {}

  nb::object of(nb::handle object) {
    if (!type_.is(object.type())) {
      const nb::handle function = nb::getattr(object.type(), name_).release();
      const nb::object old_function = nb::steal(std::exchange(function_, function));
      const nb::object old_type = nb::steal(std::exchange(type_, object.type().inc_ref()));
    }
    PyObject* self = object.ptr();
    PyObject* value = PyObject_Vectorcall(function_.ptr(), &self, 1, nullptr);
    if (!value) throw nb::python_error();
    return nb::steal(value);
  }

 private:
  const char* name_;
  nb::handle type_, function_;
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

Axes to_axes(Extents shape, const std::int64_t* strides, std::int64_t step) {
  Axes axes = Axes::packed({shape.begin(), shape.end()}, /*is_column_major=*/false);
  for (std::size_t i = 0; strides && i < shape.size(); ++i) {
    axes.strides[i] = strides[i] % step == 0 ? strides[i] / step : 0;
  }
  return axes;
}

// `base` is empty if it is not known. Asking for it can cost more than a launch, and is needless
// for a view that is known to start where its base does: such views overlap, and any other view's
// base covers them.
void set_base(Array& array, std::span<std::byte> base) {
  const std::span<std::byte> own = array.place.memory;
  if (own.empty()) return;
  if (base.empty()) base = array.device.allocation_at(own.data());
  array.place.is_part =
      own.data() < base.data() || base.data() + base.size() < own.data() + own.size();
  if (!array.place.is_part) array.base = base;
}

std::span<std::byte> span_at(nb::handle address, nb::handle bytes) {
  return {static_cast<std::byte*>(PyLong_AsVoidPtr(address.ptr())), PyLong_AsSize_t(bytes.ptr())};
}

// None if the storage may be part of more. PyTorch can resize only what it allocated itself, and
// not what it took from NumPy or through DLPack, which may have been a view.
nb::object own_storage_of(nb::handle tensor) {
  static Method untyped_storage("untyped_storage"), resizable("resizable");
  const nb::object storage = untyped_storage.of(tensor);
  return resizable.of(storage).is(Py_True) ? storage : nb::none();
}

std::span<std::byte> memory_of(nb::handle storage) {
  static Method data_ptr("data_ptr"), nbytes("nbytes");
  if (storage.is_none()) return {};
  return span_at(data_ptr.of(storage), nbytes.of(storage));
}

// Follows an array to the object that owns its memory.
std::span<std::byte> memory_behind(nb::handle array) {
  static const nb::handle base = PyUnicode_InternFromString("base");
  nb::object owner = nb::borrow(array);
  while (true) {
    nb::object next =
        nb::getattr(owner, PyMemoryView_Check(owner.ptr()) ? nb::str("obj") : base, nb::none());
    if (next.is_none()) break;
    owner = std::move(next);
  }
  if (Py_buffer view; PyObject_CheckBuffer(owner.ptr())) {
    if (PyObject_GetBuffer(owner.ptr(), &view, PyBUF_STRIDES) != 0) throw nb::python_error();
    const std::span whole(static_cast<std::byte*>(view.buf), view.len);
    PyBuffer_Release(&view);
    return whole;
  }
  if (!derives_from(owner.type(), "torch", "Tensor")) return {};
  return memory_of(own_storage_of(owner));
}

// `strides` count `unit` bytes each, which is 1 or an element, and are null for row-major order.
Array lay_out(const Device& device, void* first, ElementType element, Extents shape,
              const std::int64_t* strides, std::int64_t unit, Axes* axes) {
  auto* data = static_cast<std::byte*>(first);
  const auto size = static_cast<std::int64_t>(element.size);
  std::int64_t bytes = size;
  for (const std::int64_t extent : shape) bytes *= extent;
  Array array{device, {{data, data + bytes}, element}};
  const std::int64_t step = unit == 1 ? size : 1;
  if (axes) *axes = to_axes(shape, strides, step);
  if (!strides || bytes == 0 || is_packed(shape, strides, step, true)) {
    array.is_column_major = bytes == 0 || is_flat(shape);
    return array;
  }
  array.is_row_major = false;
  array.is_column_major = is_packed(shape, strides, step, false);
  std::int64_t lowest = 0;
  std::int64_t highest = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    (strides[axis] < 0 ? lowest : highest) += strides[axis] * unit * (shape[axis] - 1);
  }
  array.place = {
      {data + lowest, data + highest + size}, element, static_cast<std::size_t>(-lowest)};
  array.base = array.place.memory;
  return array;
}

// For the libraries that describe a layout as NumPy does.
Array lay_out(const Device& device, nb::handle address, ElementType element, nb::handle shape,
              nb::handle strides, Axes* axes) {
  const auto steps = nb::cast<std::optional<std::vector<std::int64_t>>>(strides);
  return lay_out(device, reinterpret_cast<void*>(nb::cast<std::uintptr_t>(address)), element,
                 nb::cast<std::vector<std::int64_t>>(shape), steps ? steps->data() : nullptr, 1,
                 axes);
}

bool is_on_host(int device_type) {
  if (device_type == dlpack::cpu || device_type == dlpack::cuda_host) return true;
  if (device_type == dlpack::cuda || device_type == dlpack::cuda_managed) return false;
  throw UsageError("the array is neither on the CPU nor on a CUDA GPU");
}

Array lay_out(const dlpack::Tensor& tensor, const Owners& owners_on_gpu, Axes* axes) {
  const bool on_host = is_on_host(tensor.device.device_type);
  const ElementType element = element_of(tensor.dtype);
  Array array = lay_out(on_host ? Device::cpu() : gpu(tensor.device.device_id),
                        static_cast<std::byte*>(tensor.data) + tensor.byte_offset, element,
                        {tensor.shape, tensor.shape + tensor.ndim}, tensor.strides,
                        static_cast<std::int64_t>(element.size), axes);
  array.owners = on_host ? owner::host : owners_on_gpu;
  return array;
}

// Asking for no format string saves most of the buffer protocol's cost.
Array read_numpy(nb::handle source, const ArrayReader& reader) {
  static const nb::handle dtype_name = PyUnicode_InternFromString("dtype"),
                          base_name = PyUnicode_InternFromString("base");
  const nb::object dtype = nb::getattr(source, dtype_name);
  const ElementType element = element_of(dtype);
  Py_buffer view;
  if (PyObject_GetBuffer(source.ptr(), &view, PyBUF_STRIDES) != 0) throw nb::python_error();
  Array array = lay_out(Device::cpu(), view.buf, element, {view.shape, view.shape + view.ndim},
                        view.strides, 1, reader.axes);
  array.owners = owner::host;
  array.is_numpy = true;
  array.is_read_only = view.readonly != 0;
  PyBuffer_Release(&view);
  if (element.kind == Type::Kind::record) array.fields = Fields::of(dtype);
  if (const nb::object base = nb::getattr(source, base_name); !base.is_none()) {
    set_base(array, memory_behind(base));
  }
  return array;
}

// CuPy has no exchange API, and its attributes cost far less than its `__dlpack__`.
Array read_cupy(nb::handle source, const ArrayReader& reader) {
  static const struct {
    nb::handle array = nb::getattr(imported("cupy"), "ndarray");
    nb::handle cuda = nb::getattr(imported("cupy"), "cuda");
    nb::handle pointer = nb::getattr(cuda, "MemoryPointer");
    nb::handle pooled = nb::getattr(nb::getattr(cuda, "memory"), "PooledMemory");
    Property data{array, "data"}, dtype{array, "dtype"}, size{array, "size"},
        is_packed{array, "_c_contiguous"}, is_column_major{array, "_f_contiguous"},
        address{pointer, "ptr"}, device{pointer, "device_id"}, memory{pointer, "mem"},
        start{pooled, "ptr"}, bytes{pooled, "size"};
  } cupy;
  const nb::object data = cupy.data.of(source);
  const nb::object address = cupy.address.of(data);
  const Device device = gpu(static_cast<int>(PyLong_AsLong(cupy.device.of(data).ptr())));
  const nb::object dtype = cupy.dtype.of(source);
  const ElementType element = element_of(dtype);
  const std::int64_t size = PyLong_AsLong(cupy.size.of(source).ptr());
  Array array = cupy.is_packed.of(source).is(Py_True) && !reader.axes
                    ? lay_out(device, PyLong_AsVoidPtr(address.ptr()), element, {&size, 1}, nullptr,
                              1, nullptr)
                    : lay_out(device, address, element, source.attr("shape"),
                              source.attr("strides"), reader.axes);
  array.is_column_major = cupy.is_column_major.of(source).is(Py_True);
  array.owners = owner::cupy;
  if (element.kind == Type::Kind::record) array.fields = Fields::of(dtype);

  const nb::object memory = cupy.memory.of(data);
  if (!memory.type().is(cupy.pooled)) {
    set_base(array, {});
  } else if (const nb::object start = cupy.start.of(memory);
             PyLong_AsVoidPtr(start.ptr()) != array.place.memory.data()) {
    set_base(array, span_at(start, cupy.bytes.of(memory)));
  }
  return array;
}

// Some views only note that their values are to be conjugated or negated.
void finish_tensor(Array& array, nb::handle tensor) {
  static Method is_conj("is_conj"), is_neg("is_neg"), storage_offset("storage_offset");
  if (array.place.element.kind == Type::Kind::complex && is_conj.of(tensor).is(Py_True)) {
    throw UsageError("the tensor's memory does not hold its conjugation; call resolve_conj()");
  }
  if (is_neg.of(tensor).is(Py_True)) {
    throw UsageError("the tensor's memory does not hold its negation; call resolve_neg()");
  }
  const nb::object storage = own_storage_of(tensor);
  if (storage.is_none() || PyLong_AsLong(storage_offset.of(tensor).ptr()) != 0) {
    set_base(array, memory_of(storage));
  }
}

void find_base(Array& array, nb::handle source, const ArrayReader& reader) {
  if (reader.is_torch) return finish_tensor(array, source);
  // JAX's arrays are never views.
  if (!reader.is_immutable) set_base(array, {});
}

Array read_exchanged(nb::handle source, const ArrayReader& reader) {
  dlpack::Tensor tensor;
  if (reader.library->describe(source.ptr(), &tensor) != 0) throw nb::python_error();
  Array array = lay_out(tensor, reader.owners, reader.axes);
  find_base(array, source, reader);
  return array;
}

nb::object export_capsule(nb::handle source) {
  const bool on_host = is_on_host(nb::cast<int>(source.attr("__dlpack_device__")()[0]));
  const nb::object stream = on_host ? nb::none() : nb::cast(dlpack::legacy_stream);
  nb::dict keywords;
  keywords["stream"] = stream;
  keywords["max_version"] = nb::make_tuple(1, 0);
  keywords["copy"] = false;
  // An older library knows fewer of them.
  for (const char* newest : {"copy", "max_version"}) {
    try {
      return source.attr("__dlpack__")(**keywords);
    } catch (const nb::python_error& error) {
      if (!error.matches(PyExc_TypeError)) throw;
    }
    nb::del(keywords[newest]);
  }
  return source.attr("__dlpack__")(**keywords);
}

// A capsule that is never marked as used still owns its tensor.
Array read_capsule(nb::handle source, const ArrayReader& reader) {
  nb::object capsule = export_capsule(source);
  const bool is_versioned = PyCapsule_IsValid(capsule.ptr(), "dltensor_versioned") != 0;
  void* held =
      PyCapsule_GetPointer(capsule.ptr(), is_versioned ? "dltensor_versioned" : "dltensor");
  if (!held) throw nb::python_error();
  const auto* versioned = static_cast<const dlpack::VersionedTensor*>(held);
  if (is_versioned && (versioned->flags & dlpack::VersionedTensor::is_copy)) {
    throw UsageError(
        "the array exports a copy of itself, in which a kernel's writes would be lost; convert it "
        "with numpy.from_dlpack or its like, and pass that");
  }
  Array array = lay_out(is_versioned ? versioned->tensor : *static_cast<dlpack::Tensor*>(held),
                        owner::legacy_stream, reader.axes);
  array.is_read_only = reader.is_immutable ||
                       (is_versioned && (versioned->flags & dlpack::VersionedTensor::read_only));
  array.lease = std::move(capsule);
  array.may_change_unordered = !reader.is_immutable;
  find_base(array, source, reader);
  return array;
}

// Numba's and PyCUDA's way, which does not say which GPU holds the array.
Array read_cuda_interface(nb::handle source, const ArrayReader& reader) {
  const nb::object entries = source.attr("__cuda_array_interface__");
  const auto device = nb::cast<Device>(helper("_interop", "current_gpu")());
  const DataType type(helper("_interop", "interface_dtype")(entries));
  Array array = lay_out(device, entries["data"][0], type.element, entries["shape"],
                        entries.attr("get")("strides"), reader.axes);
  array.fields = type.fields();
  array.is_read_only = nb::cast<bool>(entries["data"][1]);
  array.lease = nb::borrow(source);
  if (const nb::object stream = entries.attr("get")("stream"); stream.is_none()) {
    array.owners = owner::legacy_stream;
  } else {
    array.owners.named = {std::make_shared<NamedStream>(keep(source), to_stream(device, stream))};
  }
  set_base(array, {});
  return array;
}

}  // namespace

Axes Axes::packed(Dimensions shape, bool is_column_major) {
  Dimensions strides(shape.size());
  std::int64_t step = 1;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const std::size_t axis = is_column_major ? i : shape.size() - 1 - i;
    strides[axis] = std::exchange(step, step * shape[axis]);
  }
  return {std::move(shape), std::move(strides)};
}

bool is_flat(std::span<const std::int64_t> shape) {
  return std::ranges::count_if(shape, [](std::int64_t extent) { return extent > 1; }) < 2;
}

AnyBuffer Array::view(nb::handle source) const {
  const std::size_t start = place.memory.data() - base.data();
  return device.view_bytes({base, {}, start, place.is_part}, place.memory.size(),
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
  const bool is_torch = derives_from(type, "torch", "Tensor");
  if (library) return {read_exchanged, library, Owners::of(*library), false, is_torch};
  ArrayReader reader = of_instance(type);
  reader.is_immutable = is_jax;
  reader.is_torch = is_torch;
  return reader;
}

ArrayReader ArrayReader::of_instance(nb::handle value) {
  if (nb::hasattr(value, "__dlpack__")) return {read_capsule};
  if (nb::hasattr(value, "__cuda_array_interface__")) return {read_cuda_interface};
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
