#include "fusion/emit/place_element.h"

#include "fusion/model/building.h"

namespace lanewise::fusion {
namespace {

using namespace llvm;
using analysis::Coordinate;

// Adds the tests for begin <= value < end that `known` leaves open.
Value* and_within(Emission& emission, Value* condition, Value* value, std::int64_t begin,
                  std::int64_t end, analysis::Interval known) {
  const auto require = [&](CmpInst::Predicate predicate, std::int64_t bound) {
    Value* test = emission.builder.CreateICmp(predicate, value, emission.integer(value, bound));
    condition = condition ? emission.builder.CreateAnd(condition, test) : test;
  };
  if (known.low < begin) require(CmpInst::ICMP_SGE, begin);
  if (known.high >= end) require(CmpInst::ICMP_SLT, end);
  return condition;
}

// Takes the lowest subindex, in the given base, off a number.
Value* take_subindex(Emission& emission, Value*& number, std::int64_t base) {
  Value* divisor = emission.integer(number, base);
  Value* subindex = emission.builder.CreateURem(number, divisor);
  number = emission.builder.CreateUDiv(number, divisor);
  return subindex;
}

void find_coordinates(Emission& emission, const analysis::ElementSpace& space,
                      const Element& element, PlacedElement& placed) {
  // Wide division is slow.
  Value* rest = placed.number;
  if (isInt<31>(space.end))
    rest = emission.builder.CreateTrunc(rest, emission.builder.getInt32Ty());
  for (const auto& [lower, upper] : zip(space.axes, drop_begin(space.axes))) {
    if (placed.coordinates.empty() && upper.pitch == element.pitch) {
      placed.coordinates.push_back(element.column);
      rest = element.row;
    } else {
      placed.coordinates.push_back(take_subindex(emission, rest, upper.pitch / lower.pitch));
    }
  }
  if (!space.axes.empty()) placed.coordinates.push_back(rest);
}

void find_subindices(Emission& emission, const Coordinate& coordinate, Value* value,
                     PlacedElement& placed) {
  if (coordinate.origin != 0) {
    value = emission.builder.CreateSub(value, emission.integer(value, coordinate.origin));
  }
  for (const auto& [atom, extent] : drop_end(coordinate.subindices)) {
    placed.subindices[atom] = take_subindex(emission, value, extent);
  }
  placed.subindices[coordinate.subindices.back().atom] = value;
}

void find_registers(Emission& emission, const Node& node, PlacedElement& placed) {
  IRBuilder<>& builder = emission.builder;
  const analysis::LaunchForms& forms = node.analysis->forms;
  for (const Argument& parameter :
       drop_begin(node.code->function().args(), node.summary().input_count())) {
    const analysis::Affine form = *forms.form(&parameter);
    Value* value = builder.getInt32(0);
    if (form.constant != 0 && !parameter.use_empty())
      value = emission.integer(value, form.constant);
    for (const auto& [atom, coefficient] : form.terms) {
      Value* subindex = builder.CreateTrunc(placed.subindex(builder, atom), value->getType());
      value = builder.CreateNSWAdd(builder.CreateNSWMul(subindex, builder.getInt32(coefficient)),
                                   value);
    }
    placed.registers.push_back(value);
  }
}

// Tests whole rows where it can, since all the threads of a row then agree.
Value* is_in_span(Emission& emission, const analysis::ElementSpace& space, const Element& element,
                  bool tests_columns) {
  const std::int64_t pitch = element.pitch;
  const bool has_rows = tests_columns && space.axes.size() > 1 && space.axes[1].pitch == pitch;
  const std::int64_t first = has_rows ? space.axes[0].coordinate.begin : 0;
  const std::int64_t last = (has_rows ? space.axes[0].coordinate.end : pitch) - 1;
  if (pitch == 0 || space.begin % pitch != first || (space.end - 1) % pitch != last)
    return and_within(emission, nullptr, element.number, space.begin, space.end, element.range);
  return and_within(emission, nullptr, element.row, space.begin / pitch, ceil_div(space.end, pitch),
                    {element.range.low / pitch, element.range.high / pitch});
}

}  // namespace

void place_element(Emission& emission, const Node& node, const Element& element,
                   function_ref<void(const PlacedElement&)> body) {
  const analysis::ElementSpace& space = *node.space;
  IRBuilder<>& builder = emission.builder;
  const bool is_own = element.within && space.contains(*element.within);
  emit_when(
      builder, is_in_span(emission, space, element, !is_own && space.needs_coordinates()), [&] {
        PlacedElement placed{element.number};
        Value* is_inside = nullptr;
        if (is_own ? space.uses_coordinates : space.needs_coordinates()) {
          find_coordinates(emission, space, element, placed);
          for (const auto& [axis, value] : zip(space.axes, placed.coordinates)) {
            find_subindices(emission, axis.coordinate, value, placed);
          }
          for (const auto& [axis, next, value] :
               zip(space.axes, drop_begin(space.axes), placed.coordinates)) {
            is_inside = and_within(emission, is_inside, value, axis.coordinate.begin,
                                   axis.coordinate.end, {0, next.pitch / axis.pitch - 1});
          }
          for (const Coordinate& fixed : space.fixed) {
            find_subindices(emission, fixed,
                            emission.operands.integer(builder.getInt64Ty(), fixed.begin), placed);
          }
        } else {
          placed.coordinates.assign(space.axes.size(), builder.getInt32(0));
        }
        find_registers(emission, node, placed);
        emit_when(builder, is_own ? nullptr : is_inside, [&] { body(placed); });
      });
}

}  // namespace lanewise::fusion
