#include "graph.h"
#include "launch.h"

namespace lanewise::python {
namespace {

using Seconds = std::chrono::duration<double>;
using Progress = std::optional<nb::typed<nb::callable, void(TuneProgress)>>;

// Each trial is also a chance for Ctrl-C.
TuneResult tune_with(const Device& device, const Owners& owners, TuneOptions options,
                     const Progress& progress, const auto& search) {
  options.progress = [&](const TuneProgress& trial) {
    const nb::gil_scoped_acquire acquired;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    if (progress) (*progress)(TuneProgress(trial));
  };
  wait_for(device, owners);
  return without_gil([&] { return search(options); });
}

void bind_tuning(nb::module_& module) {
  bind_record<TuneProgress>(module, "TuneProgress", "The outcome of one trial.")
      .def_ro("done", &TuneProgress::done)
      .def_ro("total", &TuneProgress::total)
      .def_ro("kernel", &TuneProgress::kernel)
      .def_ro("tried", &TuneProgress::tried)
      .def_ro("speedup", &TuneProgress::speedup)
      .def_ro("is_kept", &TuneProgress::is_kept);
  bind_record<TuneResult::Winner>(module, "Winner", "What to change in the plan of a kernel.")
      .def_ro("kernel", &TuneResult::Winner::kernel)
      .def_ro("choices", &TuneResult::Winner::choices);
  bind_record<TuneResult>(module, "TuneResult", "What tuning found.")
      .def_ro("winners", &TuneResult::winners)
      .def_ro("planned_ms", &TuneResult::planned_ms)
      .def_ro("tuned_ms", &TuneResult::tuned_ms)
      .def_ro("is_complete", &TuneResult::is_complete);
  const Seconds default_limit = TuneOptions().time_limit;
  const auto def_tune = [&](auto function) {
    module.def("tune", function, "target"_a, nb::kw_only(), "time_limit"_a = default_limit.count(),
               "allow_side_effects"_a = false, "progress"_a = nb::none(),
               "Searches by measurement for the fastest plans, and keeps them in the cache.");
  };
  def_tune(
      [](LaunchWithArrays& target, double seconds, bool has_effects, const Progress& progress) {
        Launch launch = target.launch;
        TuneResult result =
            tune_with(target.device, target.owners.now(), {Seconds(seconds), has_effects}, progress,
                      [&](const TuneOptions& options) { return tune(launch, options); });
        target.launch = launch;
        return result;
      });
  def_tune([](ExecutableWithArrays& target, double seconds, bool has_effects,
              const Progress& progress) {
    return tune_with(target.device, target.operands.owners.now(), {Seconds(seconds), has_effects},
                     progress,
                     [&](const TuneOptions& options) { return tune(target.executable, options); });
  });
  bind_record<MachineLimits>(module, "MachineLimits",
                             "What a device achieves on kernels that do nothing else.")
      .def_ro("gigabytes_per_second", &MachineLimits::gigabytes_per_second)
      .def_ro("gigaflops", &MachineLimits::gigaflops);
  module.def("measure_limits", &measure_limits, "device"_a, WithoutGil());
}

}  // namespace

void bind_measurements(nb::module_& module) {
  bind_tuning(module);
  bind_record<NestedMetrics>(module, "NestedMetrics", "The grids that kernels launched.")
      .def_ro("child_launches", &NestedMetrics::child_launches)
      .def_ro("refused_launches", &NestedMetrics::refused_launches)
      .def_ro("grids_launched", &NestedMetrics::grids_launched)
      .def_ro("runtime_calls", &NestedMetrics::runtime_calls)
      .def_ro("average_depth", &NestedMetrics::average_depth)
      .def_ro("max_depth", &NestedMetrics::max_depth)
      .def_ro("launch_overhead_ms", &NestedMetrics::launch_overhead_ms)
      .def_ro("synchronization_overhead_ms", &NestedMetrics::synchronization_overhead_ms)
      .def_ro("launch_bytes", &NestedMetrics::launch_bytes)
      .def_ro("efficiency", &NestedMetrics::efficiency);
  bind_record<Metrics>(module, "Metrics", "Figures of some launches, or runs of executables.")
      .def_ro("timestamp", &Metrics::timestamp)
      .def_ro("operations", &Metrics::operations)
      .def_ro("errors", &Metrics::errors)
      .def_ro("total_ms", &Metrics::total_ms)
      .def_ro("nested", &Metrics::nested)
      .def_prop_ro("successes", &Metrics::successes)
      .def_prop_ro("average_ms", &Metrics::average_ms)
      .def_prop_ro("success_rate", &Metrics::success_rate);
  nb::class_<Meter>(module, "Meter", "While it lives, measures the operations given to a device.")
      .def(nb::init<const Device&>(), "device"_a)
      .def("total", &Meter::total, WithoutGil())
      .def(
          "of", [](const Meter& self, const KernelWithOwners& kernel) { return self.of(kernel); },
          "kernel"_a, WithoutGil())
      .def(
          "of",
          [](const Meter& self, const ExecutableWithArrays& graph) {
            return self.of(graph.executable);
          },
          "executable"_a, WithoutGil())
      .def("by_name", &Meter::by_name, WithoutGil())
      .def("reset", &Meter::reset, WithoutGil());
  nb::class_<Trace>(module, "Trace", "While it lives, keeps a timeline of compiles and launches.")
      .def(nb::init<>())
      .def("to_json", &Trace::to_json, WithoutGil(), "In Chrome's format, which Perfetto opens.")
      .def("save", &Trace::save, "file"_a, WithoutGil());
}

}  // namespace lanewise::python
