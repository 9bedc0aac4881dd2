#include "cpu/check/ordering.h"

#include <algorithm>
#include <utility>

namespace lanewise::cpu::check {

using Group = Releases::Group;

bool Ordering::follows(const Block& block, ThreadId thread, const Access& access) {
  const Thread& state = block.threads[rank_of(thread)];
  return plainly_follows(block, thread, access) ||
         releases_.cover({state.polled, block.known, state.known}, block_of(thread), access);
}

Ordering::Knowledge Ordering::take_knowledge(Thread& thread) {
  thread.polled_address = 0;
  return releases_.join(std::exchange(thread.known, 0), std::exchange(thread.polled, 0), now_);
}

// Shares the threads' recent fences among them, and returns all that they knew.
Ordering::Knowledge Ordering::meet(auto for_each_thread, Tick last_meeting) {
  ++now_;
  Knowledge known = 0;
  Tick block_fence = 0;
  Tick device_fence = 0;
  for_each_thread([&](Thread& thread) {
    if (thread.known | thread.polled) known = releases_.join(known, take_knowledge(thread), now_);
    block_fence = std::max(block_fence, thread.block_fence);
    device_fence = std::max(device_fence, thread.device_fence);
  });
  if (block_fence <= last_meeting) return known;
  for_each_thread([&](Thread& thread) {
    thread.block_fence = now_;
    if (device_fence > last_meeting) thread.device_fence = now_;
  });
  return known;
}

void Ordering::sync_block(Block& block) {
  const auto all = [&](auto visit) { std::ranges::for_each(block.threads, visit); };
  block.known = releases_.join(block.known, meet(all, block.synced), now_);
  block.synced = now_;
}

void Ordering::sync_warp(Block& block, unsigned warp, std::uint32_t members) {
  const auto each_member = [&](auto visit) {
    for_each_lane(members, [&](unsigned lane) { visit(block.threads[warp * warp_size + lane]); });
  };
  auto& [synced, lanes] = block.warps[warp];
  const Knowledge known = meet(each_member, std::max(synced, block.synced));
  each_member([&](Thread& thread) { thread.known = known; });
  if (members == ~0U) {
    synced = now_;
    return;
  }
  lanes.resize(warp_size);
  std::array<Tick, warp_size> heard{};
  for_each_lane(members, [&](unsigned lane) {
    std::ranges::transform(heard, lanes[lane], heard.begin(), std::ranges::max);
    heard[lane] = now_;
  });
  for_each_lane(members, [&](unsigned lane) { lanes[lane] = heard; });
}

void Ordering::fence(Block& block, ThreadId thread, Scope scope) {
  Thread& state = block.threads[rank_of(thread)];
  state.block_fence = ++now_;
  if (scope == Scope::device) state.device_fence = now_;
}

void Ordering::acquire(Block& block, ThreadId thread, std::uintptr_t address, bool is_shared) {
  const auto& released = is_shared ? block.released : released_;
  const auto found = released.find(address);
  if (found == released.end()) return;
  Thread& state = block.threads[rank_of(thread)];
  if (state.polled_address != address) state.known = take_knowledge(state);
  state.polled_address = address;
  state.polled = found->second;
}

void Ordering::release(Block& block, ThreadId thread, std::uintptr_t address, bool is_shared) {
  Thread& state = block.threads[rank_of(thread)];
  if (state.block_fence == 0) return;
  if (state.offered_at != state.block_fence) {
    state.offer = offer(block, thread, state);
    state.offered_at = state.block_fence;
  }
  Knowledge& released = (is_shared ? block.released : released_)[address];
  released = releases_.join(released, state.offer, now_);
}

// What the thread came after when it last fenced.
Ordering::Knowledge Ordering::offer(const Block& block, ThreadId id, Thread& thread) {
  thread.known = take_knowledge(thread);
  Knowledge offer = releases_.join(thread.known, block.known, now_);
  const auto add = [&](ThreadId member, Group group, Tick tick) {
    offer = releases_.add(
        offer,
        {member, group, std::min(tick, thread.block_fence), std::min(tick, thread.device_fence)},
        now_);
  };
  const Warp& warp = block.warps[rank_of(id) / warp_size];
  if (block.synced != 0) add(id, Group::block, block.synced);
  if (warp.synced > block.synced) add(id, Group::warp, warp.synced);
  for (unsigned lane = 0; lane < warp.lanes.size(); ++lane) {
    const Tick heard = warp.lanes[lane_of(id)][lane];
    if (heard > std::max(warp.synced, block.synced)) {
      add(id - lane_of(id) + lane, Group::thread, heard);
    }
  }
  add(id, Group::thread, now_);
  return offer;
}

}  // namespace lanewise::cpu::check
