#include <fmt/format.h>

#include "launch.h"
#include "recording.h"

namespace lanewise::python {
namespace {

// The base of RawKernel: a kernel for whichever device holds the arrays. The subclass supplies
// `_load(device)`, and `_default_device()` for calls that have no array.
struct Launcher {
  bool is_cooperative = false;
  std::optional<Device> fixed_device;
  std::vector<std::pair<Device, nb::object>> loaded;  // each a Kernel
};

void call_kernel(nb::handle /*self*/, KernelWithOwners& kernel, Call& call) {
  launch(kernel, call);
}

nb::object kernel_on(const Device& device, nb::handle self, Launcher& launcher) {
  for (const auto& [place, kernel] : launcher.loaded) {
    if (place == device) return kernel;
  }
  nb::object kernel = nb::cast(nb::cast<KernelWithOwners>(self.attr("_load")(device)));
  launcher.loaded.emplace_back(device, kernel);
  return kernel;
}

void call_launcher(nb::handle self, Launcher& launcher, Call& call) {
  const std::optional<Device> of_arrays = call.arguments.find_device();
  const Recording* recording = of_arrays ? nullptr : Recording::innermost();
  const Device device = launcher.fixed_device ? *launcher.fixed_device
                        : of_arrays           ? *of_arrays
                        : recording           ? recording->stream().device()
                        : nb::isinstance<Stream>(call.stream)
                            ? nb::cast<const Stream&>(call.stream).device()
                            : nb::cast<Device>(self.attr("_default_device")());
  // CuPy runs one block for a grid of none, which is what an empty array gives.
  for (std::int64_t* extent : {&call.config.grid.x, &call.config.grid.y, &call.config.grid.z}) {
    if (*extent == 0) *extent = 1;
  }
  call.config.cooperative |= launcher.is_cooperative;
  // Its variables may be arrays too.
  const bool uses_anyones_memory = !of_arrays || device.kind() == DeviceKind::cpu;
  const nb::object kernel = kernel_on(device, self, launcher);
  launch(*nb::inst_ptr<KernelWithOwners>(kernel), call,
         uses_anyones_memory ? Owners::anyone(device) : Owners{});
}

template <class T, auto Run>
const std::array slots{PyType_Slot{Py_tp_call, reinterpret_cast<void*>(call_slot<T, Run>)},
                       PyType_Slot{}};

LaunchWithArrays prepare(const KernelWithOwners& kernel, const nb::args& positional,
                         const nb::kwargs& keywords) {
  Call call = Call::spread(kernel, positional, keywords);
  if (!call.stream.is_none()) throw UsageError("give the stream to the launch's run()");
  Operands operands;
  const Kernel::Arguments arguments = call.arguments.convert(kernel, &operands);
  return {without_gil([&] { return kernel.prepare(call.config, arguments); }), kernel.device(),
          operands.owners};
}

void run(const LaunchWithArrays& self, nb::handle stream) {
  if (const Recording* recording = Recording::find(self.device, stream)) {
    recording->operands().owners.add(self.owners);
    return self.launch.run(recording->stream());
  }
  Placement(self.device, self.owners.now(), stream).submit([&](const Stream& chosen) {
    self.launch.run(chosen);
  });
}

void bind_launch(nb::module_& module) {
  bind_record<LaunchConfig>(module, "LaunchConfig", "What CUDA writes between <<< and >>>.")
      .def(nb::init<Dim3, Dim3, std::int64_t, bool>(), "grid"_a, "block"_a, "shared_bytes"_a = 0,
           "cooperative"_a = false)
      .def_rw("grid", &LaunchConfig::grid)
      .def_rw("block", &LaunchConfig::block)
      .def_rw("shared_bytes", &LaunchConfig::shared_bytes)
      .def_rw("cooperative", &LaunchConfig::cooperative);
  bind_record<CodeInfo>(module, "CodeInfo", "The code that a launch runs.")
      .def_ro("engine", &CodeInfo::engine)
      .def_ro("reason", &CodeInfo::reason)
      .def_ro("static_shared_bytes", &CodeInfo::static_shared_bytes)
      .def_ro("cache_key", &CodeInfo::cache_key)
      .def_ro("registers", &CodeInfo::registers)
      .def_ro("local_bytes", &CodeInfo::local_bytes);
  using Self = const LaunchWithArrays&;
  nb::class_<LaunchWithArrays>(module, "Launch", "A launch that is checked and compiled.")
      .def("run", &run, "stream"_a = nb::none())
      .def_prop_ro("code", [](Self self) { return self.launch.code(); })
      .def(
          "plan", [](Self self) { return self.launch.plan(); }, WithoutGil(), "How it will run.")
      .def(
          "listing", [](Self self) { return self.launch.listing(); }, WithoutGil(),
          "Compiles it again, to keep the text.");
}

}  // namespace

void bind_kernels(nb::module_& module) {
  bind_launch(module);
  using Self = const KernelWithOwners&;
  nb::class_<KernelWithOwners>(module, "Kernel", "A __global__ function of a program.",
                               nb::type_slots(slots<KernelWithOwners, call_kernel>.data()))
      .def_prop_ro("device", &Kernel::device)
      .def_prop_ro("name", &Kernel::name)
      .def_prop_ro("signature", &Kernel::signature)
      .def("__repr__",
           [](Self self) {
             return fmt::format("<Kernel {} on {}>", self.name(), self.device().id());
           })
      .def(
          "with_",
          [](Self self, const std::variant<PlanChoices, std::string>& choices,
             const nb::kwargs& more) {
            const auto named = nb::cast<PlanChoices>(nb::type<PlanChoices>()(**more));
            const Kernel chosen = without_gil([&] {
              return std::visit([&](const auto& given) { return self.with(given); }, choices)
                  .with(named);
            });
            return KernelWithOwners{chosen, self.owners, self.is_checked};
          },
          "choices"_a = "", "more"_a, "The same kernel, with some of its plan's choices fixed.")
      .def(
          "launch",
          [](Self self, const nb::args& positional, const nb::kwargs& keywords) {
            Call call = Call::spread(self, positional, keywords);
            launch(self, call);
          },
          "launch(grid, block, *args, shared_bytes=0, cooperative=False, stream=None)\n\n"
          "Checks the arguments and submits the kernel. A LaunchConfig may stand for the shape.")
      .def("prepare", &prepare, "Checks and compiles as `launch` does, but runs nothing.")
      .def("compile", &Kernel::compile, "block"_a, WithoutGil(), nb::rv_policy::copy,
           "Compiles for a block shape.")
      .def("suggest_block", &Kernel::suggest_block, "shared_bytes"_a = 0,
           "shared_bytes_per_thread"_a = 0, WithoutGil(),
           "The block size that keeps the most threads running at once.");

  nb::class_<Launcher>(module, "Launcher", "The launch path of RawKernel.",
                       nb::type_slots(slots<Launcher, call_launcher>.data()))
      .def(nb::init<bool, std::optional<Device>>(), "cooperative"_a, "device"_a.none())
      .def("unload", [](Launcher& self) { self.loaded.clear(); }, "Forgets each device's kernel.");
}

}  // namespace lanewise::python
