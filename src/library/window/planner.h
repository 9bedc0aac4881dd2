#pragma once

// Makes plans one after another, on a thread of its own.

#include <atomic>

#include "window/plan.h"

namespace lanewise::window {

struct Order {
  const Pattern pattern;
  std::unique_ptr<Plan> plan;  // null if it failed
  std::string failure;
  std::atomic<bool> is_done = false;

  void fulfil();
};

// An order that loses its last owner before its turn is skipped.
void plan_in_background(const std::shared_ptr<Order>& order);

// Abandons the plan that is being made, and makes no more.
void stop_planner();

}  // namespace lanewise::window
