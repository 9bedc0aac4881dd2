#include "fusion/model/group.h"

namespace lanewise::fusion {

using namespace llvm;
using analysis::Affine;

std::int64_t Chain::elements() const {
  std::int64_t end = 0;
  for (const Node* node : nodes) end = std::max(end, node->space->end);
  return end;
}

std::optional<Stripe> Attachment::stripe_of(const Touch& access, std::int64_t stride) const {
  if (!access.site || !access.site->extent) return std::nullopt;
  const analysis::LaunchForms& forms = host->analysis->forms;
  const analysis::Site& site = *access.site;
  const auto anchor_loops = loops_around(host->summary(), anchor()->site->block());
  const auto own_loops = loops_around(host->summary(), site.block());
  if (own_loops.size() < anchor_loops.size()) return std::nullopt;
  // A later loop over the same elements counts as the anchor's own.
  const auto in_own_loops = [&](Affine form) {
    for (const auto [from, to] : zip(anchor_loops, own_loops)) {
      form = form.with(forms.counter(from).atom, Affine::of(forms.counter(to).atom));
    }
    return form;
  };
  const analysis::Cover& cover = *anchor()->site->cover;
  for (const Affine& fact : cover.facts) {
    if (!forms.atoms().implies(site.reach.facts, in_own_loops(fact))) return std::nullopt;
  }
  const Affine rest = *site.offset + host->addresses[access.input]->offset -
                      in_own_loops(cover.element + reached.elements.begin) * stride;
  return Stripe::of(stride, forms.atoms().range(rest, site.reach.facts + cover.facts),
                    site.access->size);
}

Group Group::of(Node& node) {
  if (node.space) return {.stages = {{.chain = {{&node}}}}};
  return as_launched(node);
}

Group Group::as_launched(Node& node) {
  return {.stages = {{.host = &node}}, .grid = node.launch.grid, .block = node.launch.block};
}

std::optional<Stripe> by_block(const Stage& stage, const Touch& touch) {
  if (touch.node == stage.host) return touch.by_block;
  if (!stage.host) return compose(touch.by_element, Stripe{stage.window, 0, stage.window});
  const Attachment& owner = *find_if(stage.attachments, [&](const Attachment& attachment) {
    return is_contained(attachment.chain.nodes, touch.node);
  });
  const analysis::Cover& cover = *owner.anchor()->site->cover;
  return compose(touch.by_element,
                 stripe_by_block(stage.host->analysis->forms,
                                 cover.element + owner.reached.elements.begin, cover.facts, 1));
}

std::uint64_t static_shared_bytes(const Group& group) {
  std::uint64_t bytes = 0;
  for (const Node* node : nodes_of(group)) bytes += node->summary().shared_bytes;
  for (const Stripe& staged : group.staged) bytes += alignTo(staged.width(), 16);
  return bytes;
}

std::uint64_t dynamic_shared_bytes(const Group& group) {
  std::uint64_t bytes = 0;
  for (const Node* node : nodes_of(group)) {
    if (node->summary().cooperates) bytes = std::max(bytes, node->launch.shared_bytes);
  }
  return bytes;
}

std::vector<Node*> nodes_of(const Stage& stage) {
  if (!stage.host) return stage.chain.nodes;
  std::vector<Node*> nodes{stage.host};
  for (const Attachment& attachment : stage.attachments) {
    nodes.insert(attachment.is_before ? nodes.begin() : nodes.end(), attachment.chain.nodes.begin(),
                 attachment.chain.nodes.end());
  }
  return nodes;
}

std::vector<Node*> nodes_of(const Group& group) {
  std::vector<Node*> nodes;
  for (const Stage& stage : group.stages) append_range(nodes, nodes_of(stage));
  return nodes;
}

std::vector<Touch*> touches_of(ArrayRef<Node*> nodes) {
  std::vector<Touch*> touches;
  for (Node* node : nodes) {
    for (Touch& touch : node->touches) {
      if (touch.source != Touch::Source::recomputed) touches.push_back(&touch);
    }
  }
  return touches;
}

std::vector<Node*> with_producers(ArrayRef<Node*> nodes) {
  SetVector<Node*, std::vector<Node*>> all(nodes.begin(), nodes.end());
  for (std::size_t i = 0; i < all.size(); ++i) {
    for (const Recomputation& each : all[i]->recomputations) all.insert_range(each.producer->nodes);
  }
  return all.takeVector();
}

std::optional<DenormalMode> float_mode(ArrayRef<Node*> nodes) {
  for (const Node* node : with_producers(nodes)) {
    if (node->code && !node->is_transfer) {
      return node->code->function().getDenormalMode(APFloat::IEEEsingle());
    }
  }
  return std::nullopt;
}

bool have_same_float_mode(ArrayRef<Node*> a, ArrayRef<Node*> b) {
  const auto first = float_mode(a);
  const auto second = float_mode(b);
  return !first || !second || first == second;
}

std::vector<std::vector<std::uint32_t>> find_dependencies(ArrayRef<Group> groups) {
  std::vector<protocol::Footprint> footprints;
  for (const Group& group : groups) footprints.push_back(group.footprint);
  return protocol::find_dependencies(footprints);
}

}  // namespace lanewise::fusion
