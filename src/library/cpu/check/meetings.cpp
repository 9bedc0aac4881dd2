#include "cpu/check/meetings.h"

#include <fmt/format.h>

#include <map>

#include "cpu/fibers/fiber_block.h"

namespace lanewise::cpu::check {
namespace {

bool is_shuffle(abi::Op operation) {
  return operation >= abi::Op::shuffle_index && operation <= abi::Op::shuffle_xor;
}

// A taint names the shuffle and the lane that ran it.
std::uint32_t taint_from(Actor reader) { return reader.site * warp_size + lane_of(reader.thread); }

}  // namespace

Meetings::Meetings(unsigned size, Ordering& ordering, Ordering::Block& block, Findings& findings)
    : ordering_(ordering),
      block_(block),
      findings_(findings),
      warps_(block.warps.size()),
      waits_(size) {}

std::uint32_t Meetings::barrier(Actor actor, abi::Op operation, std::uint32_t predicate) {
  if (!first_at_barrier_) first_at_barrier_ = actor;
  if (const Actor first = first_at_barrier_; first.site != actor.site) {
    findings_.add(Bug::divergent_barrier, first, actor, [&] {
      return fmt::format("divergent barrier\n  {} waits at {}\n  {} waits at another, at {}",
                         findings_.who(first), findings_.line(first), findings_.who(actor),
                         findings_.line(actor));
    });
  }
  const std::uint64_t passed = barriers_passed_;
  waits_[rank_of(actor.thread)] = actor;
  const std::uint32_t result = FiberBlock::barrier(operation, predicate);
  waits_[rank_of(actor.thread)] = {};
  if (passed == barriers_passed_) {
    ++barriers_passed_;
    first_at_barrier_ = {};
    ordering_.sync_block(block_);
  }
  return result;
}

std::uint64_t Meetings::warp_operation(Actor actor, const WarpRequest& request,
                                       std::uint32_t taint) {
  const unsigned lane = lane_of(actor.thread);
  if (!(request.mask >> lane & 1)) {
    findings_.stop(
        Bug::wrong_mask, actor,
        fmt::format("wrong mask in a {}\n  {} is lane {}, which its mask {:#010x} leaves out",
                    is_shuffle(request.operation) ? "shuffle" : "warp operation",
                    findings_.who(actor), lane, request.mask));
  }
  Warp& warp = warps_[rank_of(actor.thread) / warp_size];
  warp.waiting |= 1U << lane;
  warp.requests[lane] = request;
  warp.requests[lane].value = taint * 2 + 1;
  waits_[rank_of(actor.thread)] = actor;
  const std::uint64_t result = FiberBlock::warp_operation(
      request.operation, request.mask, request.value, request.lane, request.clamp);
  if (warp.waiting >> lane & 1) complete(warp, actor);
  return result;
}

// The first lane to wake does this for all. The others in its mask have ended, or took part.
void Meetings::complete(Warp& warp, Actor actor) {
  const WarpRequest& request = warp.requests[lane_of(actor.thread)];
  const std::uint32_t members = request.mask & warp.waiting;
  const unsigned index = rank_of(actor.thread) / warp_size;
  warp.waiting &= ~members;
  // Votes and shuffles order no memory.
  if (request.operation == abi::Op::sync_warp) ordering_.sync_warp(block_, index, members);
  if (is_shuffle(request.operation)) perform_warp_operation(warp.requests, members);
  for_each_lane(members, [&](unsigned lane) {
    const Actor reader = std::exchange(waits_[index * warp_size + lane], {});
    const auto source = static_cast<std::uint32_t>(warp.requests[lane].result);
    warp.taints[lane] = source == 0 ? taint_from(reader) : source / 2;
  });
}

std::uint32_t Meetings::taint_of_result(ThreadId thread) const {
  return warps_[rank_of(thread) / warp_size].taints[lane_of(thread)];
}

void Meetings::check_stored_value(Actor actor, std::uint32_t taint) {
  if (taint == 0) return;
  const Actor reader{actor.thread - lane_of(actor.thread) + taint % warp_size, taint / warp_size};
  findings_.add(Bug::wrong_mask, reader, {}, [&] {
    return fmt::format(
        "wrong mask or source lane in a shuffle\n  {} reads a lane that is not in the mask, or has "
        "ended\n  {} stores the undefined result at {}",
        findings_.who(reader), findings_.who(actor), findings_.line(actor));
  });
}

void Meetings::blame_warp_operation() {
  for (std::size_t index = 0; index < warps_.size(); ++index) {
    const Warp& warp = warps_[index];
    if (warp.waiting == 0) continue;
    const unsigned lane = std::countr_zero(warp.waiting);
    const Actor actor = waits_[index * warp_size + lane];
    const WarpRequest& request = warp.requests[lane];
    findings_.stop(
        Bug::deadlock, actor,
        fmt::format("deadlock: the mask {:#010x} of a {} names lanes that wait elsewhere, or with "
                    "another mask{}",
                    request.mask, is_shuffle(request.operation) ? "shuffle" : "warp operation",
                    describe_waits()));
  }
}

std::string Meetings::describe_waits() const {
  std::map<std::uint32_t, std::pair<Actor, unsigned>> by_site;
  for (const Actor actor : waits_) {
    if (actor) ++by_site.try_emplace(actor.site, actor, 0).first->second.second;
  }
  std::string text;
  for (const auto& [site, group] : by_site) {
    const auto [first, count] = group;
    text += fmt::format("\n  {} {} at {}", findings_.who(first),
                        count == 1 ? "waits" : fmt::format("and {} more wait", count - 1),
                        findings_.line(first));
  }
  return text;
}

}  // namespace lanewise::cpu::check
