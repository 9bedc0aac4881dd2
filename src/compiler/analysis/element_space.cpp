#include "analysis/element_space.h"

#include "analysis/element_sites.h"

namespace lanewise::analysis {
namespace {

using namespace llvm;
using Axes = SmallVector<Axis, 2>;

constexpr double max_elements = 0x1p38;

// The last block that runs before anything that matters does.
const BasicBlock* block_before_effects(const LaunchForms& launch, ArrayRef<Site> sites) {
  const KernelSummary& kernel = launch.kernel();
  const BasicBlock* common = nullptr;
  const auto include = [&](const BasicBlock* block) {
    common = common ? kernel.dominators.findNearestCommonDominator(common, block) : block;
  };
  for (const Site& site : sites) {
    if (site.access->writes) include(site.block());
  }
  for (const BasicBlock* block : kernel.blocks) {
    if (isa<UnreachableInst>(block->getTerminator()) && launch.reach(block).is_possible) {
      include(block);
    }
  }
  return common;
}

// Whether an iteration can run alone: it takes nothing from earlier ones, and repeats no other
// loop.
bool can_open(const LaunchForms& launch, const Loop& loop, const BasicBlock& effects) {
  const KernelSummary& kernel = launch.kernel();
  const auto& siblings =
      loop.isOutermost() ? kernel.loops.getTopLevelLoops() : loop.getParentLoop()->getSubLoops();
  const auto may_run = [&](const Loop* other) {
    return launch.reach(other->getHeader()).is_possible && launch.counter(other).trips != 0;
  };
  if (!launch.counter(&loop).is_regular || count_if(siblings, may_run) > 1 ||
      !loop.isLoopSimplifyForm() || loop.getHeader() == &effects) {
    return false;
  }
  const auto is_outside = [&](const MemoryAccess& access) {
    return access.writes && !loop.contains(access.instruction) &&
           launch.reach(access.instruction->getParent()).is_possible;
  };
  const auto is_local = [](const Instruction& each) { return isa<AllocaInst>(each); };
  return !kernel.can_fail && none_of(kernel.accesses, is_outside) &&
         none_of(instructions(kernel.function), is_local) &&
         all_of(loop.getHeader()->phis(), [&](auto& phi) { return kernel.steps.contains(&phi); });
}

// 0, 1 or 2 for x, y or z; 3 for a loop.
unsigned dimension_of(const Coordinate& coordinate) {
  const Atom atom = coordinate.subindices.front().atom;
  constexpr std::array<unsigned, subindex::end_of_indices> dimensions = {0, 0, 1, 2, 0, 1, 2};
  return atom < dimensions.size() ? dimensions[atom] : 3;
}

// With no bounds test to tie them together, a thread's and a block's index are still one
// coordinate.
Axes join_axes(const Axes& axes) {
  Axes joined;
  for (const auto& [upper, pitch] : axes) {
    Coordinate* lower = joined.empty() ? nullptr : &joined.back().coordinate;
    if (!lower || lower->size() != lower->capacity() || pitch != joined.back().pitch * lower->end ||
        (dimension_of(upper) != dimension_of(*lower) && dimension_of(upper) != 3)) {
      joined.push_back({upper, pitch});
      continue;
    }
    lower->subindices.append(upper.subindices);
    lower->begin = upper.begin * lower->end;
    lower->end *= upper.end;
  }
  return joined;
}

// Numbers elements in the order in which they lie in memory, so that kernels of any shape agree.
std::optional<Axes> axes_like(const Affine& offset, Box box) {
  std::ranges::sort(box.coordinates, {}, [&](auto& each) { return each.slope(offset); });
  const Wide unit = box.coordinates.front().slope(offset);
  if (unit <= 0) return std::nullopt;
  Axes axes;
  Wide span = 1;
  for (const Coordinate& coordinate : box.coordinates) {
    const Wide slope = coordinate.slope(offset);
    // The axes so far are joined, since a padded row need be no multiple of the block's width.
    if (slope < span * unit || slope % (unit * (axes.empty() ? 1 : axes.back().pitch)) != 0) {
      return std::nullopt;
    }
    axes.push_back({coordinate, static_cast<std::int64_t>(slope / unit)});
    axes = join_axes(axes);
    span = slope / unit * coordinate.end;
  }
  const double numbers = static_cast<double>(axes.back().pitch) * axes.back().coordinate.size();
  return numbers <= 2 * box.volume() ? std::optional(axes) : std::nullopt;
}

Axes choose_axes(Box box, ArrayRef<Site> sites) {
  if (box.coordinates.empty()) return {};
  for (const bool writes : {true, false}) {
    for (const Site& site : sites) {
      if (!site.offset || site.access->writes != writes) continue;
      if (auto axes = axes_like(*site.offset, box)) return *axes;
    }
  }
  std::ranges::sort(box.coordinates, {}, [](const Coordinate& each) {
    return std::pair(dimension_of(each), each.subindices.front().atom);
  });
  Axes axes;
  for (const Coordinate& coordinate : box.coordinates) {
    axes.push_back({coordinate, axes.empty() ? 1 : axes.back().pitch * axes.back().coordinate.end});
  }
  return axes;
}

// The number of the element's row: the part of its number that comes from these axes.
Affine number_along(ArrayRef<Axis> axes) {
  Affine number;
  for (const auto& [coordinate, pitch] : axes) {
    number = number + coordinate.form() * (pitch / axes.front().pitch);
  }
  return number;
}

// Where a site goes, in elements, for element 0.
std::optional<Wide> first_element(const Atoms& atoms, ArrayRef<Axis> axes, const Site& site) {
  const std::optional<Affine> offset = site.offset ? atoms.typical(*site.offset) : std::nullopt;
  const Wide stride = offset ? axes.front().coordinate.slope(*offset) : 0;
  if (stride <= 0) return std::nullopt;
  const Affine rest = *offset - number_along(axes) * stride;
  return rest.is_constant() ? std::optional(floor_div(rest.constant, stride)) : std::nullopt;
}

// A kernel for the interior of an array gets the numbers that one for the whole array has.
void skip_border(const Atoms& atoms, Axes& axes, ArrayRef<Site> sites) {
  const Site* store = find_if(sites, [](const Site& site) { return site.access->writes; });
  if (axes.empty() || store == sites.end()) return;
  Wide border = first_element(atoms, axes, *store).value_or(0);
  std::optional<Wide> last_read;
  for (const Site& site : sites) {
    if (site.access->reads) last_read = std::max(last_read, first_element(atoms, axes, site));
  }
  const Wide elements = axes.back().pitch * axes.back().coordinate.end;
  if (border <= 0 || 2 * border > elements || last_read.value_or(border) < border) return;
  Axes shifted = axes;
  Wide room = 2 * elements;
  for (auto& [coordinate, pitch] : reverse(shifted)) {
    coordinate.origin = border / pitch;
    coordinate.begin += coordinate.origin;
    coordinate.end += coordinate.origin;
    if (coordinate.end * pitch > std::exchange(room, pitch)) return;
    border %= pitch;
  }
  axes = shifted;
}

void find_indices(const LaunchForms& launch, ElementSpace& space) {
  const Affine element = space.number();
  for (const Instruction& instruction : instructions(launch.kernel().function)) {
    const std::optional<Affine> form = launch.form(&instruction);
    if (!form || form->is_constant() || instruction.getType()->isPointerTy()) continue;
    const auto equals = [&](const Affine& index, std::optional<unsigned> axis) {
      const Interval offset = launch.atoms().range(*form - index, space.facts);
      if (!offset.is_point() || magnitude(offset.low) > INT32_MAX) return;
      space.indices.try_emplace(&instruction,
                                IndexValue{axis, static_cast<std::int64_t>(offset.low)});
    };
    equals(element, std::nullopt);
    for (const auto [index, axis] : enumerate(space.axes)) equals(axis.coordinate.form(), index);
  }
}

bool uses_coordinates(const LaunchForms& launch, const ElementSpace& space, ArrayRef<Site> sites) {
  const KernelSummary& kernel = launch.kernel();
  SmallPtrSet<const Use*, 8> numbered_addresses;
  SmallSetVector<const Value*, 32> needed;
  for (const auto [site, each] : zip(sites, space.sites)) {
    const MemoryAccess& access = *site.access;
    if (each.stripe && each.stripe->is_exactly(access.size)) {
      numbered_addresses.insert(&access.instruction->getOperandUse(access.pointer_operand));
    }
  }
  for (const Instruction& instruction : instructions(kernel.function)) {
    if (instruction.isTerminator() || instruction.mayHaveSideEffects()) needed.insert(&instruction);
  }
  for (std::size_t i = 0; i < needed.size(); ++i) {
    const auto* instruction = dyn_cast<Instruction>(needed[i]);
    if (!instruction) {
      const auto* input = dyn_cast<Argument>(needed[i]);
      if (input && input->getArgNo() >= kernel.input_count() &&
          !launch.form(input)->is_constant()) {
        return true;
      }
    } else if (const auto* index = space.indices.find(instruction); index != space.indices.end()) {
      if (index->second.axis) return true;
    } else if (isa<PHINode>(instruction) && any_of(space.loops, [&](const Loop* loop) {
                 return loop->getHeader() == instruction->getParent();
               })) {
      return true;
    } else if (!known_outcome(launch, *instruction, space.facts)) {
      for (const Use& use : instruction->operands()) {
        if (!numbered_addresses.contains(&use)) needed.insert(use);
      }
    }
  }
  return false;
}

void lay_out(const Atoms& atoms, ElementSpace& space, const Box& box, ArrayRef<Site> sites) {
  const bool is_one_element = box.volume() == 1;
  Box moving;
  for (const Coordinate& coordinate : box.coordinates) {
    const bool moves = coordinate.size() > 1 || (is_one_element && moving.coordinates.empty());
    (moves ? moving.coordinates.push_back(coordinate) : space.fixed.push_back(coordinate));
  }
  space.axes = join_axes(choose_axes(moving, sites));
  skip_border(atoms, space.axes, sites);
  for (const auto& [coordinate, pitch] : space.axes) {
    space.begin += coordinate.begin * pitch;
    space.end += (coordinate.end - 1) * pitch;
  }
  space.is_dense = static_cast<double>(space.end - space.begin) == box.volume();
}

}  // namespace

// Takes the number apart from the highest axis down.
bool Elements::contains(const Atoms& atoms, Affine number, const Facts& facts) const {
  for (const auto& [coordinate, pitch] : reverse(axes)) {
    Affine own;
    for (const auto& [atom, coefficient] : number.terms) {
      if (coefficient % pitch == 0) own = own + Affine::of(atom) * (coefficient / pitch);
    }
    own = own + floor_div(atoms.range(number - own * pitch, facts).low, pitch);
    const Interval range = atoms.range(own, facts);
    if (range.low < coordinate.begin || range.high >= coordinate.end) return false;
    number = number - own * pitch;
  }
  return !is_dense && number == Affine();
}

Affine Elements::number(unsigned without) const {
  return number_along(ArrayRef(axes).drop_front(without));
}

bool Elements::contains(const Elements& other) const {
  if (is_dense) return begin <= other.begin && other.end <= end;
  return std::ranges::equal(axes, other.axes, [](const Axis& outer, const Axis& inner) {
    return outer.pitch == inner.pitch && outer.coordinate.begin <= inner.coordinate.begin &&
           inner.coordinate.end <= outer.coordinate.end;
  });
}

std::optional<bool> known_outcome(const LaunchForms& launch, const Instruction& test,
                                  const Facts& facts) {
  if (!isa<ICmpInst>(test) || !launch.form(&test)) return std::nullopt;
  const Condition holds =
      launch.condition(&test, true, facts + launch.reach(test.getParent()).facts);
  if (holds.is_certain()) return true;
  return holds.is_possible ? std::nullopt : std::optional(false);
}

std::optional<ElementSpace> find_element_space(const LaunchForms& launch, ArrayRef<Site> sites,
                                               bool open_loops) {
  const KernelSummary& kernel = launch.kernel();
  const BasicBlock* effects = block_before_effects(launch, sites);
  if (kernel.cooperates || kernel.obstacle || !effects) return std::nullopt;
  ElementSpace space;
  for (const Loop* loop : loops_around(kernel, effects)) {
    if (!open_loops || !can_open(launch, *loop, *effects)) break;
    space.loops.push_back(loop);
  }
  if (open_loops && space.loops.empty()) return std::nullopt;

  const Box box = find_box(launch, space.loops, launch.reach(effects).facts);
  double numbers = 1;
  for (const Coordinate& coordinate : box.coordinates) numbers *= coordinate.end;
  if (box.volume() == 0 || numbers > max_elements) return std::nullopt;
  space.facts = box.facts();
  lay_out(launch.atoms(), space, box, sites);
  space.sites = describe_sites(launch, space, sites);
  space.operations = count_operations(launch, space.facts);
  find_indices(launch, space);
  space.uses_coordinates = uses_coordinates(launch, space, sites);
  return space;
}

}  // namespace lanewise::analysis
