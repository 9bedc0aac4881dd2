#include "analysis/shapes.h"

namespace lanewise::analysis {

using namespace llvm;

// Starts from the hope that everything is uniform, and gives up only what it must.
Shapes::Shapes(Function& function, unsigned width, Rule rule, ArrayRef<Value*> varying)
    : width_(width), flow_(function) {
  for (const Value* parameter : varying) shapes_[parameter] = Shape::varying();
  for (bool changed = true; changed;) {
    changed = false;
    bool diverged = false;
    for (const auto& step : flow_.steps()) {
      if (step.ends_loop) continue;
      for (const Instruction& instruction : *step.block) changed |= update(instruction, rule);
      if (succ_size(step.block) > 1 && !step.diverges &&
          !of(step.block->getTerminator()->getOperand(0)).is_uniform()) {
        flow_.mark_divergent(step.block);
        changed = diverged = true;
      }
    }
    if (diverged) flow_.propagate();
  }
}

Shape Shapes::of(const Value* value) const {
  if (auto* constant = dyn_cast<ConstantInt>(value)) {
    return {.zeros = constant->getValue().countr_zero()};
  }
  return shapes_.lookup_or(value, isa<Instruction>(value) ? Shape::varying() : Shape{});
}

bool Shapes::update(const Instruction& instruction, Rule rule) {
  if (instruction.getType()->isVoidTy()) return false;
  std::optional<Shape> shape = rule(instruction, *this);
  if (auto* phi = dyn_cast<PHINode>(&instruction)) shape = merge(*phi);
  if (!shape) shape = result_shape(instruction, width_, [&](const Value* v) { return of(v); });

  auto [entry, is_new] = shapes_.try_emplace(&instruction, *shape);
  Shape merged = either(entry->second, *shape);
  return std::exchange(entry->second, merged) != merged || is_new;
}

Shape Shapes::merge(const PHINode& phi) const {
  if (flow_.step_of(phi.getParent()).joins) return Shape::varying();
  std::optional<Shape> merged;
  for (const Value* incoming : phi.incoming_values()) {
    bool not_yet_seen = isa<Instruction>(incoming) && !shapes_.contains(incoming);
    if (not_yet_seen || isa<UndefValue>(incoming)) continue;
    merged = merged ? either(*merged, of(incoming)) : of(incoming);
  }
  return merged.value_or(Shape{});
}

}  // namespace lanewise::analysis
