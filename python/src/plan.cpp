#include <fmt/format.h>

#include "threads.h"

namespace lanewise::python {
namespace {

void set_choice(PlanChoices& choices, std::string_view name, nb::handle given) {
  PlanChoices::Value value;
  if (!nb::try_cast(helper("_options", "as_in_jobs")(given), value)) {
    throw UsageError(fmt::format("{} cannot be {}; a choice is a bool, an int or a str", name,
                                 nb::repr(given).c_str()));
  }
  choices.set(name, value);
}

void construct_choices(PlanChoices* self, std::string_view text, const nb::kwargs& named) {
  PlanChoices choices = PlanChoices::parse(text);
  for (const auto [key, given] : named) set_choice(choices, nb::cast<std::string_view>(key), given);
  new (self) PlanChoices(std::move(choices));
}

void bind_choices(nb::module_& module) {
  bind_enum<BlockOrder>(module, "BlockOrder",
                        {{"row_major", BlockOrder::row_major}, {"tiled", BlockOrder::tiled}});
  bind_enum<CachePreference>(module, "CachePreference",
                             {{"none", CachePreference::none},
                              {"shared", CachePreference::shared},
                              {"l1", CachePreference::l1},
                              {"equal", CachePreference::equal}});
  bind_enum<Scheduling>(module, "Scheduling",
                        {{"standard", Scheduling::standard},
                         {"persistent", Scheduling::persistent},
                         {"dynamic", Scheduling::dynamic}});
  bind_settings<DispatchChoices>(module, "DispatchChoices",
                                 "The choices that share a launch among the CPU's threads.")
      .def_rw("threads", &DispatchChoices::threads)
      .def_rw("blocks_per_task", &DispatchChoices::blocks_per_task)
      .def_rw("block_order", &DispatchChoices::block_order);
  bind_settings<LaunchHints>(module, "LaunchHints", "Advice on how to run a launch.")
      .def_rw("cache", &LaunchHints::cache)
      .def_rw("persist", &LaunchHints::persist)
      .def_rw("persist_bytes", &LaunchHints::persist_bytes)
      .def_rw("scheduling", &LaunchHints::scheduling)
      .def_rw("priority", &LaunchHints::priority);
  nb::class_<PlanChoices>(module, "PlanChoices", "Everything that can be chosen about a launch.")
      .def("__init__", &construct_choices, "text"_a = "", "named"_a,
           "From text such as 'lanes=16,unroll=2', and from keywords.")
      .def_rw("engine", &PlanChoices::engine)
      .def_rw("optimization", &PlanChoices::optimization)
      .def_rw("code", &PlanChoices::code)
      .def_rw("dispatch", &PlanChoices::dispatch)
      .def_rw("hints", &PlanChoices::hints)
      .def_static("names", &PlanChoices::names)
      .def_static("parse", &PlanChoices::parse, "text"_a)
      .def("set", &set_choice, "name"_a, "value"_a)
      .def("entries", &PlanChoices::entries, "The choices that are set, by name.")
      .def("over", &PlanChoices::over, "defaults"_a)
      .def("to_string", &PlanChoices::to_string)
      .def("__str__", &PlanChoices::to_string)
      .def("__repr__",
           [](const PlanChoices& self) {
             return fmt::format("PlanChoices('{}')", self.to_string());
           })
      .def("__eq__", &PlanChoices::operator==, nb::is_operator());
}

void bind_analysis(nb::module_& module) {
  bind_enum<OperationKind>(module, "OperationKind",
                           {{"elementwise", OperationKind::elementwise},
                            {"reduction", OperationKind::reduction},
                            {"matrix_product", OperationKind::matrix_product},
                            {"transpose", OperationKind::transpose},
                            {"stencil", OperationKind::stencil},
                            {"fused", OperationKind::fused},
                            {"custom", OperationKind::custom}});
  bind_enum<AccessPattern>(module, "AccessPattern",
                           {{"sequential", AccessPattern::sequential},
                            {"coalesced", AccessPattern::coalesced},
                            {"strided", AccessPattern::strided},
                            {"broadcast", AccessPattern::broadcast},
                            {"tiled", AccessPattern::tiled},
                            {"gather", AccessPattern::gather},
                            {"scatter", AccessPattern::scatter},
                            {"random", AccessPattern::random},
                            {"mixed", AccessPattern::mixed},
                            {"unknown", AccessPattern::unknown}});
  bind_record<AccessInfo>(module, "AccessInfo", "One access to global memory.")
      .def_ro("place", &AccessInfo::place)
      .def_ro("pointer", &AccessInfo::pointer)
      .def_ro("reads", &AccessInfo::reads)
      .def_ro("writes", &AccessInfo::writes)
      .def_ro("bytes", &AccessInfo::bytes)
      .def_ro("pattern", &AccessInfo::pattern);
  bind_record<WorkAnalysis>(module, "WorkAnalysis", "The work of one launch.")
      .def_ro("kind", &WorkAnalysis::kind)
      .def_ro("operations", &WorkAnalysis::operations)
      .def_ro("float_operations", &WorkAnalysis::float_operations)
      .def_ro("is_count_known", &WorkAnalysis::is_count_known)
      .def_ro("bytes_read", &WorkAnalysis::bytes_read)
      .def_ro("bytes_written", &WorkAnalysis::bytes_written)
      .def_ro("branches", &WorkAnalysis::branches)
      .def_ro("divergent_branches", &WorkAnalysis::divergent_branches)
      .def_ro("barriers", &WorkAnalysis::barriers)
      .def_ro("accesses", &WorkAnalysis::accesses)
      .def_prop_ro("bytes", &WorkAnalysis::bytes)
      .def_prop_ro("arithmetic_intensity", &WorkAnalysis::arithmetic_intensity);
}

}  // namespace

void bind_plans(nb::module_& module) {
  bind_choices(module);
  bind_analysis(module);
  bind_record<IgnoredHint>(module, "IgnoredHint", "A hint that was not followed.")
      .def_ro("name", &IgnoredHint::name)
      .def_ro("reason", &IgnoredHint::reason);
  bind_record<Remark>(module, "Remark", "What the compiler noticed about a line.")
      .def_ro("place", &Remark::place)
      .def_ro("text", &Remark::text);
  bind_record<GpuUsage>(module, "GpuUsage", "What a launch takes of a GPU.")
      .def_ro("registers", &GpuUsage::registers)
      .def_ro("local_bytes", &GpuUsage::local_bytes)
      .def_ro("blocks_per_processor", &GpuUsage::blocks_per_processor)
      .def_ro("occupancy", &GpuUsage::occupancy)
      .def_ro("carveout", &GpuUsage::carveout);
  bind_record<BlockSuggestion>(module, "BlockSuggestion",
                               "The block size that keeps the most threads running.")
      .def_ro("block", &BlockSuggestion::block)
      .def_ro("least_grid", &BlockSuggestion::least_grid)
      .def_ro("occupancy", &BlockSuggestion::occupancy);
  bind_record<Listing>(module, "Listing", "A launch's code, as text.")
      .def_ro("ir", &Listing::ir)
      .def_ro("assembly", &Listing::assembly);
  nb::class_<ExecutionPlan>(module, "ExecutionPlan", "How a launch runs.")
      .def_ro("kernel", &ExecutionPlan::kernel)
      .def_ro("grid", &ExecutionPlan::grid)
      .def_ro("block", &ExecutionPlan::block)
      .def_ro("shared_bytes", &ExecutionPlan::shared_bytes)
      .def_ro("choices", &ExecutionPlan::choices)
      .def_ro("requested", &ExecutionPlan::requested)
      .def_ro("tuned", &ExecutionPlan::tuned)
      .def_ro("instruction_set", &ExecutionPlan::instruction_set)
      .def_ro("level", &ExecutionPlan::level)
      .def_ro("uses_tensor_cores", &ExecutionPlan::uses_tensor_cores)
      .def_ro("tasks_shrink", &ExecutionPlan::tasks_shrink)
      .def_ro("block_nanoseconds", &ExecutionPlan::block_nanoseconds)
      .def_ro("gpu", &ExecutionPlan::gpu)
      .def_ro("analysis", &ExecutionPlan::analysis)
      .def_ro("remarks", &ExecutionPlan::remarks)
      .def_ro("ignored_hints", &ExecutionPlan::ignored_hints)
      .def_prop_ro("is_vectorized", &ExecutionPlan::is_vectorized)
      .def_prop_ro("is_parallel", &ExecutionPlan::is_parallel)
      .def("to_string", &ExecutionPlan::to_string)
      .def("__repr__",
           [](const ExecutionPlan& self) {
             return fmt::format("Plan of {}\n{}", self.kernel, self.to_string());
           })
      .def("_repr_html_", displayed_by("plan_html"));
}

}  // namespace lanewise::python
