// The resident grid, which runs children until the host's grid is complete.
//
// A team takes a ticket and waits for the ring's entry with that number. Only a running team holds
// a ticket, so the grid's blocks need not all be resident at once.

#include "thread.h"

namespace lanewise::cuda {
namespace {

constexpr uint32_t most_warps = 32;
constexpr uint32_t most_teams = 15;  // each needs a named barrier
// Beside records, the ring holds invitations to help with one, and an order to stop for each team.
constexpr uint32_t invitation = 1U << 31;
constexpr uint32_t most_invitations = slots_for_teams / 2;
constexpr uint32_t stop = Queue::all_done;

struct Block {
  Team teams[most_teams];
  uint32_t lanes[most_warps][2];  // that have exited, and that have arrived
  uint32_t first_ticket;
  uint32_t all_teams;  // in the grid
  abi::Counts counts;
};

IN_SHARED_MEMORY Block shared_block;
Block& this_block() { return *(Block*)&shared_block; }

template <class T>
T least(T a, T b) {
  return a < b ? a : b;
}
uint32_t divide_up(uint32_t a, uint32_t b) { return (a + b - 1) / b; }

// Equal entries for the ring, which a whole warp writes.
struct Broadcast {
  uint32_t entry;
  uint32_t count;
};

// A team's first thread, which finds its work.
class Leader {
 public:
  Leader(abi::Board& board, const Queue& queue, Team& team)
      : board_(board), queue_(queue), team_(team) {}

  Broadcast find_blocks(bool is_first, uint32_t first_ticket) {
    Id entry = 0;
    if (!is_first) {
      charge(abi::running);
      if (team_.chunks > 1 && claim_chunk()) return invite();
      entry = retire(team_.is_helper || team_.invited != 0);
    }
    for (;; is_first = false) {
      if (entry == Queue::all_done) return finish();
      if (entry == 0) {
        entry = await(is_first ? first_ticket : fetch_add(queue_.control->ready.head, 1));
        if (entry == stop) return rest();
      }
      open(entry);
      if (team_.shape.kernel != 0 && (team_.is_helper ? claim_chunk() : start_chunk(0))) {
        return invite();
      }
      entry = retire(true);
    }
  }

  void charge(abi::Activity activity) const {
    if (!team_.is_tallied) return;
    const uint64_t cycle = __nvvm_read_ptx_sreg_clock64();
    fetch_add(this_block().counts.cycles[activity], cycle - team_.last_cycle);
    team_.last_cycle = cycle;
  }

 private:
  Broadcast rest() const {
    team_.blocks = 0;
    return {};
  }

  // Every other team takes one more ticket.
  Broadcast finish() const {
    rest();
    return {stop, this_block().all_teams - 1};
  }

  uint32_t await(uint32_t ticket) const {
    uint32_t entry = 0;
    for (uint32_t tries = 1; !queue_.ready_ring().try_read(ticket, entry); ++tries) {
      asm volatile("nanosleep.u32 %0;" ::"r"(least(tries * 32, 512U)));
      if (tries % 4096 == 0) trap_if_stalled();
    }
    fence();
    if (team_.is_tallied) team_.last_cycle = __nvvm_read_ptx_sreg_clock64();
    return entry;
  }

  // If every team waits, none will ever write an entry. A kernel has then overwritten the queue.
  void trap_if_stalled() const {
    const uint32_t head = peek(queue_.control->ready.head);
    fence();
    const auto waiting = static_cast<int32_t>(head - peek(queue_.control->ready.tail));
    if (waiting >= static_cast<int32_t>(this_block().all_teams)) __builtin_trap();
  }

  void open(uint32_t entry) const {
    team_.grid = entry & ~invitation;
    team_.is_helper = (entry & invitation) != 0;
    team_.invited = 0;
    if (team_.is_helper) fetch_add(board_.invitations, -1);
    const Record& record = queue_[team_.grid];
    team_.shape = record.shape;
    team_.arguments = &record + 1;
    // More chunks for each team would even out the end of a large grid, but each costs a pause.
    const uint64_t blocks = team_.shape.blocks();
    const uint32_t most_chunks = 3 * this_block().all_teams;
    if (blocks <= most_chunks) {
      team_.chunk_blocks = 1;
      team_.chunks = blocks;
    } else {
      team_.chunk_blocks = least<uint64_t>((blocks - 1) / most_chunks + 1, 1U << 31);
      team_.chunks = (blocks - 1) / team_.chunk_blocks + 1;
    }
    if (team_.is_tallied && team_.shape.kernel != 0 && !team_.is_helper) count_child();
  }

  void count_child() const {
    abi::Counts& counts = this_block().counts;
    const uint64_t depth = team_.shape.depth;
    fetch_add(counts.children, 1);
    fetch_add(counts.depth_sum, depth);
    raise_to(counts.max_depth, depth);
    if (depth > abi::Counts::timed_levels) return;
    fetch_add(counts.levels[depth - 1].children, 1);
    raise_to(counts.levels[depth - 1].inverted_start, ~now());
  }

  Id retire(bool may_have_helpers) const {
    if (team_.is_tallied && team_.shape.depth - 1 < abi::Counts::timed_levels) {
      raise_to(this_block().counts.levels[team_.shape.depth - 1].end, now());
    }
    const Id next = queue_.leave(team_.grid, may_have_helpers);
    charge(abi::retiring);
    return next;
  }

  // Chunks are claimed in rising order, so a block may wait for an earlier one.
  bool claim_chunk() { return start_chunk(fetch_add(queue_[team_.grid].next_chunk, 1)); }

  bool start_chunk(uint32_t chunk) {
    if (chunk >= team_.chunks) return false;
    chunks_left_ = team_.chunks - chunk - 1;
    const Shape& shape = team_.shape;
    const uint64_t first = uint64_t{chunk} * team_.chunk_blocks;
    const uint64_t row = first < shape.grid_x ? 0 : first / shape.grid_x;
    team_.first_block[0] = first - row * shape.grid_x;
    team_.first_block[1] = row == 0 ? 0 : static_cast<uint32_t>(row) % shape.grid_y;
    team_.first_block[2] = row == 0 ? 0 : static_cast<uint32_t>(row) / shape.grid_y;
    team_.blocks = least<uint64_t>(team_.chunk_blocks, shape.blocks() - first);
    team_.null_streams[0] = team_.null_streams[1] = 0;
    return true;
  }

  // Where the ring has work for every team, only large grids ask for help.
  Broadcast invite() const {
    const uint32_t all = this_block().all_teams;
    const uint32_t wanted = least(chunks_left_, all - 1);
    if (team_.is_helper || wanted <= team_.invited) return {};
    const uint32_t count = wanted - team_.invited;
    const Tickets& tickets = queue_.control->ready;
    const auto is_busy = [&] {
      const auto backlog = static_cast<int32_t>(peek(tickets.tail) - peek(tickets.head));
      return backlog >= static_cast<int32_t>(all);
    };
    if (count < warp_size && is_busy()) return {};
    if (fetch_add(board_.invitations, count) + count > most_invitations) {
      fetch_add(board_.invitations, -count);
      return {};
    }
    team_.invited = wanted;
    fetch_add(queue_[team_.grid].helpers, count);
    return {team_.grid | invitation, count};
  }

  abi::Board& board_;
  const Queue& queue_;
  Team& team_;
  uint32_t chunks_left_ = 0;
};

// For the team's first warp.
void lead(const Thread& thread, bool is_first, uint32_t first_ticket) {
  const Queue& queue = thread.caller.queue;
  Broadcast broadcast{};
  uint32_t ticket = 0;
  if (lane() == 0) {
    Leader leader(*thread.board, queue, *thread.team);
    broadcast = leader.find_blocks(is_first, first_ticket);
    if (broadcast.count != 0) ticket = queue.ready_ring().reserve(broadcast.count);
    leader.charge(abi::launching);
  }
  __nvvm_bar_warp_sync(all_lanes);
  const auto from_leader = [](uint32_t word) -> uint32_t {
    return __nvvm_shfl_sync_idx_i32(all_lanes, word, 0, warp_size - 1);
  };
  const uint32_t count = from_leader(broadcast.count);
  if (count == 0) return;
  const uint32_t entry = from_leader(broadcast.entry);
  ticket = from_leader(ticket);
  fence();
#pragma nounroll
  for (uint32_t i = lane(); i < count; i += warp_size) queue.ready_ring().write(ticket + i, entry);
}

void run_blocks(Thread& thread, uint32_t rank) {
  Team& team = *thread.team;
  const Shape& shape = team.shape;
  const uint32_t kernel = shape.kernel;
  const bool cooperates = lanewise_cooperates(kernel);
  const bool is_in_block = rank < uint32_t{shape.block_x} * shape.block_y * shape.block_z;
  const uint32_t row = rank < shape.block_x ? 0 : rank / shape.block_x;
  thread.index[0] = rank - row * shape.block_x;
  thread.index[1] = row == 0 ? 0 : row % shape.block_y;
  thread.index[2] = row == 0 ? 0 : row / shape.block_y;
  for (int axis = 0; axis < 3; ++axis) thread.block[axis] = team.first_block[axis];
#pragma nounroll
  for (uint32_t left = team.blocks; left != 0; --left) {
    thread.caller.grid = team.grid;
    thread.caller.depth = shape.depth;
    thread.caller.null_stream = &team.null_streams[left % 2];
    if (cooperates && rank == 0) team.null_streams[1 - left % 2] = 0;
    if (is_in_block) lanewise_run_child(kernel, team.arguments, thread);
    if (cooperates) {
      leave_block(thread, lanewise_uses_warp_masks(kernel));
    } else {
      __nvvm_bar_warp_sync(all_lanes);
    }
    if (++thread.block[0] != shape.grid_x) continue;
    thread.block[0] = 0;
    if (++thread.block[1] != shape.grid_y) continue;
    thread.block[1] = 0;
    ++thread.block[2];
  }
}

void add_counts(abi::Counts& to, const abi::Counts& from) {
  if (from.cycles[abi::running] == 0) return;
  fetch_add(to.children, from.children);
  fetch_add(to.depth_sum, from.depth_sum);
  raise_to(to.max_depth, from.max_depth);
  for (int i = 0; i < abi::activities; ++i) fetch_add(to.cycles[i], from.cycles[i]);
#pragma nounroll
  for (uint32_t i = 0; i < abi::Counts::timed_levels; ++i) {
    if (from.levels[i].end == 0) continue;
    fetch_add(to.levels[i].children, from.levels[i].children);
    raise_to(to.levels[i].inverted_start, from.levels[i].inverted_start);
    raise_to(to.levels[i].end, from.levels[i].end);
  }
}

// The last block to end reports, and leaves the queue ready for the next launch.
void end_block(const abi::Setup& setup, const Queue& queue) {
  abi::Board& board = *setup.board;
  if (board.is_tallied) add_counts(board.tally.counts, this_block().counts);
  fence();
  const uint32_t blocks = __nvvm_read_ptx_sreg_nctaid_x();
  if (fetch_add(board.blocks_done, 1) + 1 != blocks) return;
  fence();
  const Progress& progress = queue.control->progress;
  if (progress.has_failed && !peek(setup.mailbox->is_full)) {
    *setup.mailbox = {0, setup.root_kernel, queue.capacity, queue.max_depth, progress.failure};
    __nvvm_membar_sys();
    poke(setup.mailbox->is_full, 1U);
  }
  if (board.is_tallied) {
    board.tally.refused_launches += progress.refused_launches;
    board.tally.has_failed |= progress.has_failed;
    board.tally.resident_nanoseconds += now() - board.tally.resident_start;
    ++board.tally.resident_grids;
  }
  board.blocks_done = board.most_threads = board.most_shared_bytes = 0;
  queue.reset();
}

}  // namespace

extern "C" void lanewise_children(const abi::Setup setup) {
  const Queue queue{setup.storage};
  abi::Board& board = *setup.board;
  Block& block = this_block();
  const uint32_t id = __nvvm_read_ptx_sreg_tid_x();

  // Each team must be able to run the largest block.
  const auto most = [](uint32_t a, uint32_t b) { return a < b ? b : a; };
  const uint32_t threads =
      divide_up(most(most(board.most_threads, setup.later_threads), 1), warp_size) * warp_size;
  const uint32_t shared_bytes =
      divide_up(setup.static_shared_bytes + most(board.most_shared_bytes, setup.later_shared_bytes),
                abi::team_shared_alignment) *
      abi::team_shared_alignment;
  uint32_t teams = least(__nvvm_read_ptx_sreg_ntid_x() / threads, most_teams);
  if (shared_bytes != 0) teams = least(teams, setup.resident_shared_bytes / shared_bytes);
  if (teams == 0) __builtin_trap();

  if (id < teams) {
    block.teams[id] = {.shared_offset = id * shared_bytes, .is_tallied = board.is_tallied != 0};
  }
  if (id < most_warps) block.lanes[id][0] = block.lanes[id][1] = 0;
  if (id < sizeof block.counts / 8) reinterpret_cast<uint64_t*>(&block.counts)[id] = 0;
  if (id == 0) {
    block.all_teams = teams * __nvvm_read_ptx_sreg_nctaid_x();
    block.first_ticket = fetch_add(queue.control->ready.head, teams);
    if (board.is_tallied && __nvvm_read_ptx_sreg_ctaid_x() == 0) board.tally.resident_start = now();
  }
  __syncthreads();

  if (const uint32_t number = id / threads; number < teams) {
    Team& team = block.teams[number];
    const uint32_t rank = id - number * threads;
    Thread thread{.caller = {.queue = queue, .has_company = true},
                  .board = &board,
                  .team = &team,
                  .exited = block.lanes[id / warp_size],
                  .team_threads = threads,
                  .barrier = number + 1};
    for (bool is_first = true;; is_first = false) {
      if (rank < warp_size) lead(thread, is_first, block.first_ticket + number);
      meet(thread);
      if (team.blocks == 0) break;
      run_blocks(thread, rank);
      meet(thread);
    }
  }
  __nvvm_barrier_sync(0);
  if (id == 0) end_block(setup, queue);
}

}  // namespace lanewise::cuda
