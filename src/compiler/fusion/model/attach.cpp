#include "fusion/model/attach.h"

namespace lanewise::fusion {
namespace {

using namespace llvm;

// Whether a thread can go from one block to the other within an iteration of the loops around both.
bool can_precede(const analysis::KernelSummary& kernel, BasicBlock* from, BasicBlock* to) {
  const Loop* common = kernel.loops.getLoopFor(from);
  while (common && !common->contains(to)) common = common->getParentLoop();
  SmallSetVector<BasicBlock*, 16> reached;
  reached.insert(from);
  for (std::size_t i = 0; i < reached.size(); ++i) {
    for (BasicBlock* next : successors(reached[i])) {
      if (!common || next != common->getHeader()) reached.insert(next);
    }
  }
  return reached.contains(to);
}

bool is_on_right_side(const Attachment& attachment, const Touch& access) {
  BasicBlock* anchor = attachment.anchor()->site->block();
  BasicBlock* own = access.site->block();
  // In the anchor's own block the chain runs before the first conflict, which is the anchor, or
  // after the last.
  if (own == anchor) return true;
  const analysis::KernelSummary& kernel = attachment.host->summary();
  return attachment.is_before ? !can_precede(kernel, own, anchor)
                              : !can_precede(kernel, anchor, own);
}

std::optional<Attachment> anchored_at(const Conflict& at, const Chain& chain, bool is_before) {
  const auto [anchor, partner] = at;
  if (!anchor->site || !anchor->site->cover || !partner->by_element) return std::nullopt;
  const analysis::Cover& cover = *anchor->site->cover;
  if (partner->by_element->stride != cover.stride) return std::nullopt;
  Attachment attachment{
      .chain = {chain.nodes},
      .is_before = is_before,
      .host = anchor->node,
      .anchor_index = static_cast<unsigned>(anchor - anchor->node->touches.data())};
  const std::int64_t origin = cover.origin + anchor->node->addresses[anchor->input]->offset;
  attachment.reached.elements.begin = (origin - partner->by_element->begin) / cover.stride;
  attachment.reached.elements.end = attachment.reached.elements.begin + cover.count;
  const auto is_reached = [&](const Node* node) {
    return attachment.reached.elements.contains(*node->space);
  };
  return all_of(chain.nodes, is_reached) ? std::optional(std::move(attachment)) : std::nullopt;
}

}  // namespace

std::vector<Conflict> find_conflicts(ArrayRef<Node*> first, ArrayRef<Node*> second) {
  std::vector<Conflict> conflicts;
  const std::vector<Touch*> earlier = touches_of(first);
  for (const Touch* b : touches_of(second)) {
    for (const Touch* a : earlier) {
      if ((a->writes || b->writes) && a->range.overlaps(b->range)) conflicts.emplace_back(a, b);
    }
  }
  return conflicts;
}

std::optional<Attachment> attach(const Stage& stage, const Chain& chain, bool is_before) {
  if (!stage.host || any_of(stage.attachments, [&](const Attachment& other) {
        return !find_conflicts(other.chain.nodes, chain.nodes).empty();
      })) {
    return std::nullopt;
  }
  const std::vector<Conflict> conflicts = find_conflicts(stage.host, chain.nodes);
  std::set<std::pair<const BasicBlock*, std::int64_t>> tried;
  for (const Conflict& candidate : conflicts) {
    std::optional<Attachment> attachment = anchored_at(candidate, chain, is_before);
    if (!attachment) continue;
    const BasicBlock* block = candidate.first->site->block();
    const auto precedes_anchor = [&](const Conflict& other) {
      return other.first < candidate.first && other.first->site->block() == block;
    };
    if (is_before && any_of(conflicts, precedes_anchor)) continue;
    if (!tried.emplace(block, attachment->reached.elements.begin).second) continue;
    const auto is_safe = [&](const Conflict& conflict) {
      const auto [access, partner] = conflict;
      return partner->by_element && access->source == Touch::Source::memory &&
             meet_in_one_unit(attachment->stripe_of(*access, partner->by_element->stride),
                              partner->by_element) &&
             is_on_right_side(*attachment, *access);
    };
    if (all_of(conflicts, is_safe)) return attachment;
  }
  return std::nullopt;
}

}  // namespace lanewise::fusion
