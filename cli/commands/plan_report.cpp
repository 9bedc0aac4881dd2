#include "commands/plan_report.h"

#include "lanewise/operation.h"

namespace lanewise::cli {
namespace {

Json describe_analysis(const WorkAnalysis& work) {
  Json accesses = Json::array();
  for (const AccessInfo& access : work.accesses) {
    accesses.push_back({{"place", access.place},
                        {"pointer", access.pointer},
                        {"reads", access.reads},
                        {"writes", access.writes},
                        {"bytes", access.bytes},
                        {"pattern", to_string(access.pattern)}});
  }
  return {{"kind", to_string(work.kind)},
          {"operations", work.operations},
          {"float_operations", work.float_operations},
          {"is_count_known", work.is_count_known},
          {"bytes_read", work.bytes_read},
          {"bytes_written", work.bytes_written},
          {"arithmetic_intensity", work.arithmetic_intensity()},
          {"branches", work.branches},
          {"divergent_branches", work.divergent_branches},
          {"barriers", work.barriers},
          {"accesses", accesses}};
}

}  // namespace

Json describe_choices(const PlanChoices& choices) {
  Json object = Json::object();
  for (const auto& [name, value] : choices.entries()) {
    object[name] = std::visit([](const auto& each) { return Json(each); }, value);
  }
  return object;
}

Json describe_plan(const ExecutionPlan& plan) {
  Json entry{{"grid", to_json(plan.grid)},
             {"block", to_json(plan.block)},
             {"shared_bytes", plan.shared_bytes},
             {"instruction_set", plan.instruction_set},
             {"level", plan.level},
             {"tensor_cores", plan.uses_tensor_cores},
             {"vectorized", plan.is_vectorized()},
             {"parallel", plan.is_parallel()},
             {"tasks_shrink", plan.tasks_shrink},
             {"choices", describe_choices(plan.choices)},
             {"requested", describe_choices(plan.requested)},
             {"tuned", describe_choices(plan.tuned)}};
  if (const auto& gpu = plan.gpu) {
    entry["gpu"] = {{"registers", gpu->registers},
                    {"local_bytes", gpu->local_bytes},
                    {"blocks_per_processor", gpu->blocks_per_processor},
                    {"occupancy", gpu->occupancy},
                    {"carveout", gpu->carveout}};
  }
  if (plan.analysis) entry["analysis"] = describe_analysis(*plan.analysis);
  Json& ignored = entry["ignored_hints"] = Json::array();
  for (const auto& [name, reason] : plan.ignored_hints) {
    ignored.push_back({{"name", name}, {"reason", reason}});
  }
  Json& remarks = entry["remarks"] = Json::array();
  for (const auto& [place, text] : plan.remarks) {
    remarks.push_back({{"place", place}, {"text", text}});
  }
  return entry;
}

}  // namespace lanewise::cli
