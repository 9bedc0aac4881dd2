#pragma once

#include "job/toml_node.h"
#include "lanewise/plan.h"

namespace lanewise::cli {

// The `plan` table of a job or of a launch. Empty if there is none.
inline PlanChoices read_plan(const Node& owner) {
  PlanChoices choices;
  const std::optional<Node> plan = owner.find("plan");
  if (!plan) return choices;
  for (const auto& entry : plan->table()) {
    const std::string_view name = entry.first.str();
    const Node node = plan->at(name);
    PlanChoices::Value value;
    if (node.toml().is_boolean()) {
      value = node.boolean();
    } else if (node.toml().is_integer()) {
      value = node.integer();
    } else {
      value = *node.as<std::string>("true, false, an integer or a string");
    }
    node.place().blame("", [&] { choices.set(name, value); });
  }
  return choices;
}

}  // namespace lanewise::cli
