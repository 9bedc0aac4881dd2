#include "analysis/sites.h"
#include "ir/operations.h"

namespace lanewise::analysis {
namespace {

using namespace llvm;

std::optional<Cover> find_cover(const LaunchForms& launch, const Site& site) {
  if (!site.reach.is_exact || !site.access->is_plain) return std::nullopt;
  Box box = find_box(launch, loops_around(launch.kernel(), site.block()), site.reach.facts);
  Cover cover{.facts = box.facts(), .stride = site.access->size, .count = 1};
  const Atoms& atoms = launch.atoms();
  if (box.volume() == 0 || box.volume() > 0x1p48 ||
      !all_of(site.reach.facts, [&](auto& fact) { return atoms.implies(cover.facts, fact); })) {
    return std::nullopt;
  }
  erase_if(box.coordinates, [](const Coordinate& coordinate) { return coordinate.size() == 1; });
  std::ranges::sort(box.coordinates, {}, [&](auto& each) { return each.slope(*site.offset); });
  if (!box.coordinates.empty()) cover.stride = box.coordinates.front().slope(*site.offset);
  if (cover.stride < site.access->size) return std::nullopt;
  for (const Coordinate& coordinate : box.coordinates) {
    cover.element = cover.element + (coordinate.form() - coordinate.begin) * cover.count;
    cover.count *= coordinate.size();
  }
  const Interval rest = atoms.range(*site.offset - cover.element * cover.stride, cover.facts);
  if (!rest.is_point()) return std::nullopt;
  cover.origin = rest.low;
  return cover;
}

double weight(const LaunchForms& launch, const Instruction& instruction) {
  if (instruction.isIntDivRem()) {
    const std::optional<Affine> divisor = launch.form(instruction.getOperand(1));
    return divisor && divisor->is_constant() ? 3 : 20;
  }
  if (instruction.isTerminator() ||
      isa<PHINode, GetElementPtrInst, BitCastInst, ExtractValueInst, InsertValueInst>(
          instruction)) {
    return 0;
  }
  if (const std::optional<Affine> form = launch.form(&instruction);
      form && !launch.atoms().is_from_memory(*form) && launch.atoms().typical(*form)) {
    return 0;
  }
  const double precision = instruction.getType()->isDoubleTy() ? 2 : 1;
  return precision * ir::operation_count(instruction);
}

}  // namespace

double count_executions(const LaunchForms& launch, const BasicBlock* block, const Facts& facts) {
  const Condition reach = launch.reach(block);
  if (!reach.is_possible) return 0;
  auto loops = loops_around(launch.kernel(), block);
  const std::size_t depth = loops.size();
  erase_if(loops, [&](const Loop* loop) {
    return launch.counter(loop).trips.value_or(believable_trips) >= believable_trips;
  });
  return find_box(launch, loops, reach.facts + facts).volume() *
         std::pow(usual_trips, depth - loops.size());
}

std::optional<Stripe> stripe_along(const Atoms& atoms, const Affine& unit, const Affine& form,
                                   const Facts& facts, std::int64_t size) {
  const Wide stride =
      unit.is_constant() ? 0 : atoms.unclamped(form).form.coefficient(unit.terms.front().atom);
  return Stripe::of(stride, atoms.error(form, unit * stride, facts), size);
}

std::optional<Stripe> stripe_by_block(const LaunchForms& launch, const Affine& form,
                                      const Facts& facts, std::int64_t size) {
  Affine number;
  Wide blocks = 1;
  for (const auto [axis, extent] : enumerate(launch.values().grid)) {
    if (extent > 1) number = number + Affine::of(subindex::block_x + axis) * blocks;
    blocks *= extent;
  }
  if (!number.is_tame()) return std::nullopt;
  return stripe_along(launch.atoms(), number, form, facts, size);
}

std::vector<Site> find_sites(const LaunchForms& launch) {
  std::vector<Site> sites;
  for (const MemoryAccess& access : launch.kernel().accesses) {
    Site site{.access = &access, .reach = launch.reach(access.instruction->getParent())};
    if (!site.reach.is_possible) continue;
    site.executions = count_executions(launch, site.block());
    if (access.has_one_base) site.offset = launch.form(access.pointer());
    if (site.offset) {
      site.extent =
          Stripe::of(0, launch.atoms().range(*site.offset, site.reach.facts), access.size);
    }
    if (site.extent) {
      site.by_block = stripe_by_block(launch, *site.offset, site.reach.facts, access.size);
      site.cover = find_cover(launch, site);
    }
    sites.push_back(std::move(site));
  }
  return sites;
}

double count_operations(const LaunchForms& launch, const Facts& facts) {
  double total = 0;
  for (const BasicBlock* block : launch.kernel().blocks) {
    double each = 0;
    for (const Instruction& instruction : *block) each += weight(launch, instruction);
    if (each > 0) total += each * count_executions(launch, block, facts);
  }
  return total;
}

std::optional<Stripe> Stripe::of(Wide stride, Interval rest, std::int64_t size, Wide divisor) {
  for (const Wide number : {stride, rest.low, rest.high, divisor}) {
    if (magnitude(number) > Wide{1} << 48) return std::nullopt;
  }
  if (size <= 0 || rest.width() < 0) return std::nullopt;
  return Stripe{static_cast<std::int64_t>(stride), static_cast<std::int64_t>(rest.low),
                static_cast<std::int64_t>(rest.high + size), static_cast<std::int64_t>(divisor)};
}

bool meet_in_one_unit(const std::optional<Stripe>& a, const std::optional<Stripe>& b) {
  if (!a || !b || a->stride != b->stride || a->divisor != 1 || b->divisor != 1) return false;
  return a->hull(*b).width() <= std::abs(a->stride);
}

std::optional<Stripe> compose(const std::optional<Stripe>& bytes,
                              const std::optional<Stripe>& elements) {
  if (!bytes || !elements) return std::nullopt;
  if (elements->stride == 1 && elements->divisor == 1 && elements->begin == 0 &&
      elements->end == 1) {
    return bytes;
  }
  if (elements->stride % bytes->divisor != 0) return std::nullopt;
  const Wide first = floor_div(elements->begin, bytes->divisor) * bytes->stride + bytes->begin;
  const Wide last = floor_div(elements->end - 1, bytes->divisor) * bytes->stride + bytes->begin;
  return Stripe::of(Wide{elements->stride / bytes->divisor} * bytes->stride,
                    {std::min(first, last), std::max(first, last)}, bytes->width(),
                    elements->divisor);
}

}  // namespace lanewise::analysis
