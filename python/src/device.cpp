#include <fmt/format.h>

#include <charconv>

#include "buffer.h"
#include "program.h"
#include "value_kind.h"

namespace lanewise::python {
namespace {

using Options = std::optional<CompileOptions>;

// The last GPU that the program asked for. Whether there is one can be known without the driver.
std::optional<Device> last_gpu;

Device open(const std::function<Device()>& find) {
  const Device device = without_gil(find);
  if (device.kind() == DeviceKind::cuda && device.properties().index >= 0) last_gpu = device;
  return device;
}

template <auto Member, class Input>
void def_compile(nb::class_<Device>& type, const char* name, const char* input_name,
                 const char* summary) {
  type.def(
      name,
      [](const Device& device, const Input& input, const Options& options,
         const nb::kwargs& fields) {
        const CompileOptions all = with_fields(options.value_or(CompileOptions{}), fields);
        return ProgramWithOwners{without_gil([&] { return (device.*Member)(input, all); }),
                                 std::make_shared<Owners>(all.check ? owner::host : Owners{}),
                                 all.check};
      },
      nb::arg(input_name), "options"_a = nb::none(), "fields"_a, summary);
}

enum class Contents { any, zeros, pinned };

template <Contents Wanted>
Buffer allocate(const Device& device, const Shape& shape, nb::handle dtype) {
  const DataType type = dtype.is_none() ? DataType(ElementType{}) : DataType(dtype);
  const std::size_t count = Buffer::count_of(shape);
  const AnyBuffer memory = without_gil([&] {
    if (Wanted == Contents::zeros) return device.zeros(count, type.element);
    return device.allocate(count, type.element,
                           Wanted == Contents::pinned ? Memory::pinned : Memory::device);
  });
  Buffer buffer(memory, type, Buffer::dimensions_of(shape));
  if (Wanted == Contents::pinned) buffer.location = Buffer::Location::pinned;
  return buffer;
}

Buffer upload(const Device& device, nb::handle values, nb::handle dtype) {
  const auto [array, source] = read_contiguous(helper("_interop", "to_host")(values, dtype));
  const std::span<const std::byte> bytes = array.place.memory;
  Buffer buffer(without_gil([&] { return device.upload_bytes(bytes); }),
                DataType(source.attr("dtype")), nb::cast<Dimensions>(source.attr("shape")));
  buffer.is_column_major = !array.is_row_major;
  return buffer;
}

Buffer view(const Device& device, nb::handle array) {
  Buffer buffer = Buffer::view(array);
  if (buffer.memory.device() == device) return buffer;
  throw UsageError(
      fmt::format("the array is on {}, not {}", buffer.memory.device().id(), device.id()));
}

// From a device's id, or "cuda" or "best".
Device find_device(const std::string& id) {
  if (id == "cpu") return Device::cpu();
  if (id == "best") return Device::best();
  if (id == "cuda") return Device::cuda();
  for (const auto& [prefix, by_number] :
       {std::pair{std::string_view("cuda:"), &Device::cuda},
        std::pair{std::string_view("sm_"), &Device::absent_cuda}}) {
    if (!id.starts_with(prefix)) continue;
    int number = 0;
    const auto [end, error] = std::from_chars(&id[prefix.size()], &id[id.size()], number);
    if (error == std::errc() && end == &id[id.size()]) return by_number(number);
  }
  throw UsageError(fmt::format("there is no device '{}'; try 'cpu' or 'cuda:0'", id));
}

void bind_properties(nb::module_& module) {
  bind_enum<DeviceKind>(module, "DeviceKind",
                        {{"cpu", DeviceKind::cpu}, {"cuda", DeviceKind::cuda}});
  using Self = DeviceProperties;
  bind_record<Self>(module, "DeviceProperties", "What a device is and what it allows.")
      .def_ro("kind", &Self::kind)
      .def_ro("index", &Self::index)
      .def_ro("name", &Self::name)
      .def_ro("architecture", &Self::architecture)
      .def_ro("compute_capability", &Self::compute_capability)
      .def_ro("processors", &Self::processors)
      .def_ro("memory_bytes", &Self::memory_bytes)
      .def_ro("cache_bytes", &Self::cache_bytes)
      .def_ro("warp_size", &Self::warp_size)
      .def_ro("max_threads_per_block", &Self::max_threads_per_block)
      .def_ro("max_block", &Self::max_block)
      .def_ro("max_grid", &Self::max_grid)
      .def_ro("max_shared_bytes", &Self::max_shared_bytes);
}

void bind_identity(nb::class_<Device>& type) {
  type.def(
          "__init__",
          [](Device* self, const std::string& id) {
            new (self) Device(open([&] { return find_device(id); }));
          },
          "id"_a, "By its id, such as 'cpu' or 'cuda:0'.")
      .def_static("cpu", &Device::cpu, "Never loads the CUDA driver.")
      .def_static(
          "cuda", [](int index) { return open([&] { return Device::cuda(index); }); },
          "index"_a = 0)
      .def_static("cuda_count", &Device::cuda_count, WithoutGil())
      .def_static(
          "absent_cuda", &Device::absent_cuda, "compute_capability"_a,
          "A GPU that is not here, such as 90. It compiles into the cache, and runs nothing.")
      .def_static(
          "best", [] { return open(Device::best); }, "The first GPU, or else the CPU.")
      .def_static("all", &Device::all, WithoutGil(), "The CPU, then each GPU.")
      .def_prop_ro("properties", &Device::properties)
      .def_prop_ro("kind", &Device::kind)
      .def_prop_ro("id", &Device::id)
      .def("__eq__", &Device::operator==, nb::is_operator())
      .def("__hash__", [](const Device& self) { return nb::hash(nb::cast(self.id())); })
      .def("__repr__", [](const Device& self) { return fmt::format("Device('{}')", self.id()); })
      .def("__reduce__", [](const Device& self) {
        return nb::make_tuple(nb::type<Device>(), nb::make_tuple(self.id()));
      });
}

}  // namespace

void bind_devices(nb::module_& module) {
  bind_properties(module);
  nb::class_<Device> type(module, "Device", "The CPU or a GPU.");
  bind_identity(type);
  module.def("_last_gpu", [] { return last_gpu; });
  using Path = std::filesystem::path;
  def_compile<&Device::compile, std::string>(type, "compile", "source",
                                             "Keywords are fields of CompileOptions.");
  def_compile<&Device::compile_sources, std::vector<Source>>(type, "compile_sources", "sources",
                                                             "Several sources form one program.");
  def_compile<&Device::compile_file, Path>(type, "compile_file", "file", "Reads the source first.");
  def_compile<&Device::compile_files, std::vector<Path>>(type, "compile_files", "files",
                                                         "Several files form one program.");
  type.def("allocate", &allocate<Contents::any>, "shape"_a, "dtype"_a = nb::none(),
           "Without a dtype it holds bytes, which any pointer takes.")
      .def("empty", &allocate<Contents::any>, "shape"_a, "dtype"_a = "float32")
      .def("zeros", &allocate<Contents::zeros>, "shape"_a, "dtype"_a = "float32")
      .def("pinned", &allocate<Contents::pinned>, "shape"_a, "dtype"_a = "float32",
           "On the host, where kernels and asynchronous copies reach it too.")
      .def("upload", &upload, "values"_a, "dtype"_a = nb::none(), "Copies values from the host.")
      .def("view", &view, "array"_a, "A buffer over another library's array, which it keeps alive.")
      .def("trim", &Device::trim, WithoutGil(), "Returns the pool's spare memory to the system.")
      .def_prop_ro("cache", &Device::cache)
      .def("set_cache", &Device::set_cache, "cache"_a, WithoutGil())
      .def_prop_ro("default_stream", &Device::default_stream, nb::rv_policy::copy)
      .def("create_stream", &Device::create_stream, WithoutGil())
      .def("adopt_stream", &to_stream, "stream"_a,
           "Another library's stream, or a cudaStream_t as an integer.", nb::keep_alive<0, 2>())
      .def("is_idle", &Device::is_idle, WithoutGil())
      .def("synchronize", [](const Device& self) { wait_for(self); }, "Waits for every stream.");
}

}  // namespace lanewise::python
