#include "fusion/plan/recompute.h"

#include "fusion/plan/combine.h"
#include "fusion/plan/timeline.h"
#include "fusion/plan/trace_values.h"

namespace lanewise::fusion {
namespace {

using namespace llvm;
using analysis::Affine;
using analysis::floor_div;
using analysis::Wide;

constexpr std::size_t max_consumers = 8;
constexpr unsigned max_copied_instructions = 1000;
// What finding an element's coordinates from its number takes, in operations.
constexpr double coordinate_operations = 8;
// What memory moves for a load from a place that no neighbouring thread is near.
constexpr double scattered_load_bytes = 32;

// A load that the producer can serve.
struct Service {
  Touch* touch;
  Recomputation::Load load;
  Affine element;
  const analysis::Elements* within = nullptr;
};

bool is_indexed_directly(const Touch& load) {
  const Value* pointer = load.site->access->pointer();
  while (isa<GEPOperator, AddrSpaceCastInst>(pointer)) pointer = cast<User>(pointer)->getOperand(0);
  return isa<Argument>(pointer);
}

// The elements that get these bytes stored, if they are the same in every run.
const analysis::Elements* stored_elements(const Cell& cell, std::int64_t origin,
                                          std::int64_t size) {
  const analysis::Elements* widest = nullptr;
  for (const Cell::Use& use : cell.uses) {
    if (!use.touch->writes || use.origin >= origin + size ||
        origin >= use.origin + use.touch->site->access->size) {
      continue;
    }
    if (!widest || use.when->elements.contains(*widest)) widest = &use.when->elements;
    if (!widest->contains(use.when->elements)) return nullptr;
  }
  const auto fills_space = [&](const Cell::Use& use) {
    return use.when->is_certain && !use.when->limit && use.when->elements.contains(*widest);
  };
  return are_stored(cell.uses, origin, size, fills_space) ? widest : nullptr;
}

std::variant<Service, Obstacle> serve(const Chain& producer, const Cell& cell, Touch& load) {
  const std::int64_t stride = cell.stripe.stride;
  Obstacle misfit{"it does not load single elements of the earlier one's result", load.line()};
  if (!load.is_plain() || !load.site->offset || stride == 0 || !is_indexed_directly(load))
    return misfit;
  const std::int64_t size = load.site->access->size;
  Affine element =
      *load.site->offset + load.node->addresses[load.input]->offset - cell.stripe.begin;
  const Wide within =
      element.constant - floor_div(element.constant, std::abs(stride)) * std::abs(stride);
  const std::int64_t origin = cell.stripe.begin + within;
  element.constant = (element.constant - within) / stride;
  for (Affine::Term& term : element.terms) {
    if (term.coefficient % stride != 0) return misfit;
    term.coefficient /= stride;
  }
  if (origin + size > cell.stripe.end) return misfit;
  const analysis::Elements* space = stored_elements(cell, origin, size);
  if (!space) return Obstacle{"the earlier one stores only some of the elements", load.line()};

  Wide first = -floor_div(origin - load.range.begin, std::abs(stride));
  Wide last = floor_div(load.range.end - size - origin, std::abs(stride));
  if (stride < 0) std::tie(first, last) = std::pair(-last, -first);
  Service service{&load,
                  {static_cast<unsigned>(&load - load.node->touches.data()),
                   static_cast<unsigned>(&cell - producer.cells.data()), origin},
                  element};
  const bool is_sure = space->is_dense ? space->begin <= first && last < space->end
                                       : space->contains(load.node->analysis->forms.atoms(),
                                                         element, load.site->reach.facts);
  if (is_sure) service.within = space;
  return service;
}

// The elements that each unit asks for, given the bytes that it loads.
std::optional<Stripe> elements_of(const std::optional<Stripe>& loaded, std::int64_t origin,
                                  std::int64_t stride) {
  if (!loaded || stride <= 0 || loaded->stride % stride != 0) return std::nullopt;
  return Stripe::of(
      loaded->stride / stride,
      {floor_div(loaded->begin - origin, stride), floor_div(loaded->end - 1 - origin, stride)}, 1,
      loaded->divisor);
}

// The loads that one evaluation of the producer serves.
using Evaluation = SmallVector<Service, 4>;

bool are_same(const analysis::Elements* a, const analysis::Elements* b) {
  return a && b ? a->contains(*b) && b->contains(*a) : a == b;
}

struct Consumer {
  Group* group;
  std::vector<Evaluation> evaluations;

  void add(const Service& service) {
    const auto same = find_if(evaluations, [&](const Evaluation& evaluation) {
      const Service& other = evaluation.front();
      return other.touch->node == service.touch->node && other.element == service.element &&
             other.touch->site->block() == service.touch->site->block() &&
             are_same(other.within, service.within);
    });
    (same == evaluations.end() ? evaluations.emplace_back() : *same).push_back(service);
  }
};

class Recomputer {
 public:
  Recomputer(MutableArrayRef<Group> groups, std::uint32_t position, const Timeline& timeline,
             const Machine& machine)
      : groups_(groups),
        position_(position),
        producer_(groups[position]),
        timeline_(timeline),
        machine_(machine) {
    for (Touch* touch : touches_of(chain().nodes)) {
      if (touch->reads_memory()) inputs_.push_back(touch);
    }
    for (const Node* node : chain().nodes) {
      instructions_ += node->instruction_count;
      operations_ += node->operations / (node->space->end - node->space->begin);
    }
    if (any_of(chain().nodes, [](Node* node) {
          return node->space->uses_coordinates && node->space->axes.size() > 1;
        })) {
      operations_ += coordinate_operations;
    }
  }

  std::optional<Obstacle> check() {
    std::set<std::uint32_t> readers;
    for (const Touch* touch : touches_of(chain().nodes)) {
      if (touch->writes && !touch->cell)
        return Obstacle{"the earlier one's threads store more than their own element",
                        touch->line()};
    }
    if (any_of(chain().nodes, [](const Node* node) { return node->summary().can_fail; })) {
      return Obstacle{"the earlier one has an assertion"};
    }
    for (const ByteRange& range : producer_.footprint.writes) {
      const auto found = timeline_.readers(position_, range, max_consumers);
      if (!found) return Obstacle{"the earlier one's result is needed in memory"};
      readers.insert(found->begin(), found->end());
    }
    if (readers.empty()) return Obstacle{};
    double gain = machine_.time(producer_);
    for (const std::uint32_t reader : readers) {
      if (auto obstacle = add_consumer(reader)) return obstacle;
      gain -= added_time(consumers_.back());
    }
    if (gain <= 0) return Obstacle{"recomputing the earlier one would cost more than it saves"};
    if (consumers_.size() == 1 && gain_by_running_once(*consumers_.front().group) > gain)
      return Obstacle{};
    return std::nullopt;
  }

  void apply() {
    const auto shared = std::make_shared<const Chain>(std::move(producer_.stages.front().chain));
    for (Consumer& consumer : consumers_) {
      std::vector<Touch> inherited;
      for (const Evaluation& evaluation : consumer.evaluations)
        serve_from(shared, evaluation, inherited);
      for (const Touch& touch : inherited) touch.node->touches.push_back(touch);
      consumer.group->forms.insert(producer_.forms.begin(), producer_.forms.end());
      consumer.group->forms.insert(FusionForm::producer_into_consumer);
      trace_values(*consumer.group);
    }
    producer_ = {};
  }

 private:
  const Chain& chain() const { return producer_.chain(); }

  std::optional<Obstacle> add_consumer(std::uint32_t position) {
    Consumer& consumer = consumers_.emplace_back(&groups_[position]);
    std::vector<Node*> nodes = nodes_of(*consumer.group);
    if (nodes.front()->obstacle || !have_same_float_mode(nodes, chain().nodes)) {
      return Obstacle{"one of the readers of the earlier one's result cannot be fused"};
    }
    for (const Touch* input : inputs_) {
      if (!timeline_.is_written(input->range, position_, position)) continue;
      return Obstacle{"the earlier one's input changes before it could be recomputed",
                      input->line()};
    }
    for (Touch* load : touches_of(nodes)) {
      if (auto obstacle = add_load(*load, position)) return obstacle;
    }
    const unsigned copied = consumer.evaluations.size() * instructions_;
    if (consumer.evaluations.size() > 1 && copied > max_copied_instructions) {
      return Obstacle{"recomputing the earlier one would take too much code"};
    }
    append_range(nodes, chain().nodes);
    return check_size(nodes, copied);
  }

  std::optional<Obstacle> add_load(Touch& load, std::uint32_t position) {
    const auto is_read = [&](const Cell& cell) {
      return load.reads_memory() && cell.range.overlaps(load.range);
    };
    const auto cell = find_if(chain().cells, is_read);
    if (cell == chain().cells.end()) return std::nullopt;
    if (count_if(chain().cells, is_read) > 1 ||
        timeline_.is_written(cell->range, position_, position)) {
      return Obstacle{"the earlier one's result is changed before or while it is read",
                      load.line()};
    }
    const auto service = serve(chain(), *cell, load);
    if (const auto* obstacle = std::get_if<Obstacle>(&service)) return *obstacle;
    consumers_.back().add(std::get<Service>(service));
    return std::nullopt;
  }

  // What is gained if the consumer's blocks compute each element once, and keep it for themselves.
  double gain_by_running_once(const Group& consumer) const {
    if (consumer.is_map()) return 0;
    const auto result = combine(producer_, consumer, Ways::all, machine_);
    const Group* both = std::get_if<Group>(&result);
    if (!both || both->grid != consumer.grid) return 0;
    Work work = machine_.work(*both);
    std::vector<Touch*> stores = touches_of(chain().nodes);
    std::erase_if(stores, [](const Touch* touch) { return !touch->writes; });
    const double stored = traffic(stores);
    if (stored <= machine_.staging_room(*both) * work.blocks)
      work.bytes -= stored * (1 - machine_.staged_byte_cost);
    return machine_.time(producer_) + machine_.time(consumer) - machine_.time(work);
  }

  double added_time(const Consumer& consumer) const {
    Work work = machine_.work(*consumer.group);
    const double before = machine_.time(work);
    std::vector<Touch*> served;
    double evaluations = 0;
    for (const Evaluation& evaluation : consumer.evaluations) {
      const Touch& first = *evaluation.front().touch;
      evaluations += first.site->executions;
      for (const Service& service : evaluation) served.push_back(service.touch);
      if (first.node->analysis->forms.atoms().is_from_memory(*first.site->offset)) {
        const double arrays =
            find_clusters(inputs_, [](Touch* touch) { return touch->range; }).size();
        work.bytes += first.site->executions * (arrays - 1) * scattered_load_bytes;
      }
    }
    std::vector<Touch*> with_inputs = touches_of(nodes_of(*consumer.group));
    const double old_bytes = traffic(with_inputs);
    append_range(with_inputs, inputs_);
    work.bytes +=
        (traffic(with_inputs) - old_bytes) * std::min(1.0, evaluations / chain().elements());
    work.bytes = std::max(0.0, work.bytes - traffic(served));
    work.operations += evaluations * operations_;
    return machine_.time(work) - before;
  }

  void serve_from(const std::shared_ptr<const Chain>& producer, const Evaluation& evaluation,
                  std::vector<Touch>& inherited) const {
    const Service& first = evaluation.front();
    Node& node = *first.touch->node;
    Recomputation& recomputation =
        node.recomputations.emplace_back(Recomputation{producer, {}, first.within});
    for (const Service& service : evaluation) {
      recomputation.loads.push_back(service.load);
      service.touch->source =
          service.within ? Touch::Source::recomputed : Touch::Source::recomputed_or_memory;
    }
    const double executions = first.touch->site->executions;
    node.operations += executions * operations_;
    node.instruction_count += instructions_;
    const std::int64_t stride = producer->cells[first.load.cell].stripe.stride;
    const auto through = [&](const Touch& input, const std::optional<Stripe>& loaded) {
      return compose(input.by_element, elements_of(loaded, first.load.origin, stride));
    };
    for (const Touch* input : inputs_) {
      inherited.push_back({.node = &node,
                           .range = input->range,
                           .reads = true,
                           .bytes = input->bytes * executions / producer->elements(),
                           .by_element = through(*input, first.touch->by_element),
                           .by_block = through(*input, first.touch->by_block),
                           .is_through_texture = input->is_through_texture});
    }
  }

  MutableArrayRef<Group> groups_;
  std::uint32_t position_;
  Group& producer_;
  const Timeline& timeline_;
  const Machine& machine_;
  std::vector<Touch*> inputs_;
  unsigned instructions_ = 0;
  double operations_ = 0;  // for one element
  std::vector<Consumer> consumers_;
};

}  // namespace

// The timeline is not updated. A removed producer's reads and writes stand in for those of its
// copies.
void recompute_producers(std::vector<Group>& groups, ArrayRef<protocol::Allocation> allocations,
                         const Machine& machine) {
  const Timeline timeline(groups, allocations);
  for (const auto [position, group] : enumerate(groups)) {
    if (!group.is_map()) continue;
    Recomputer recomputer(groups, position, timeline, machine);
    group.why_not_recomputed = recomputer.check();
    if (!group.why_not_recomputed) recomputer.apply();
  }
  std::erase_if(groups, [](const Group& group) { return group.stages.empty(); });
}

}  // namespace lanewise::fusion
