#include "cpu/vectorize/tiles/emit_region.h"

#include "cpu/vectorize/prepare/split_runs.h"
#include "cpu/vectorize/tiles/block_rows.h"
#include "cpu/vectorize/tiles/borders.h"
#include "cpu/vectorize/tiles/choose_tile.h"
#include "cpu/vectorize/tiles/colours.h"
#include "cpu/vectorize/tiles/own_loops.h"
#include "cpu/vectorize/tiles/single_threads.h"
#include "cpu/vectorize/tiles/unroll_loops.h"
#include "cpu/vectorize/tiles/working_threads.h"
#include "ir/control_edits.h"
#include "passes/pipeline.h"
#include "widen/guard_division.h"
#include "widen/lane_ops.h"
#include "widen/lockstep.h"
#include "widen/speculate.h"
#include "widen/widen.h"

namespace lanewise::cpu {

using namespace widen;
using namespace llvm;

namespace {

using Origin = std::array<Value*, 3>;
constexpr std::array axes{&Dim3::x, &Dim3::y, &Dim3::z};

// Emits a loop nest over the tiles that cover `size` threads from `start`, but stay below `ends`.
// With a place for the block's index, each row goes on through the blocks beside this one.
void for_each_tile(IRBuilderBase& builder, const Origin& start, const Dim3& size,
                   const Origin& ends, const BlockTile& tile,
                   function_ref<void(const Origin&)> body, Value** block_index = nullptr) {
  auto along = [&](unsigned axis, function_ref<void(Value*)> inner) {
    const std::int64_t step = tile.extent().*axes[axis];
    if (size.*axes[axis] <= step) return inner(start[axis]);
    Value* end = builder.CreateNUWAdd(start[axis], builder.getInt32(size.*axes[axis]));
    if (ends[axis]) end = builder.CreateBinaryIntrinsic(Intrinsic::umin, end, ends[axis]);
    ir::emit_loop(builder, start[axis], end, step, inner);
  };
  along(2, [&](Value* z) {
    along(1, [&](Value* y) {
      const auto row = [&] { along(0, [&](Value* x) { body({x, y, z}); }); };
      if (!block_index) return row();
      for_each_block_in_row(builder, [&](Value* index) {
        *block_index = index;
        row();
      });
    });
  });
}

// Where the threads with work end in the tiles' space, on the axes for which that is known.
Origin find_ends(IRBuilderBase& builder, const Region& region, const BlockTile& tile,
                 const Dim3& block) {
  Origin ends{};
  if (tile.space(block) != block) return ends;
  for (auto [axis, extent] : enumerate(axes)) {
    if (block.*extent <= tile.extent().*extent) continue;
    ends[axis] = axis == 0 && region.end
                     ? region.end
                     : count_working_threads(builder, region, axis, block.*extent);
  }
  return ends;
}

// A region's code, placed on a tile.
struct Version {
  Function* function;
  BlockTile tile;
  bool may_decline = false;  // and then the fallback must run
  bool speculates = false;
  bool has_own_loop = false;
  bool assumes_colour = false;
};

class Versions {
 public:
  Versions(const Region& region, VectorJob& job, unsigned private_slots, bool is_one_warp = false)
      : region_(region),
        job_(job),
        private_slots_(private_slots),
        in_lockstep_(is_one_warp || any_of(instructions(*region.thread), needs_lockstep)),
        keeps_warps_whole_(in_lockstep_ || any_of(instructions(*region.thread), needs_whole_warp)) {
    if (!keeps_warps_whole_ && job.asked.lanes != 1) splits_runs_ = runs_pay();
    if (!keeps_warps_whole_ && !job.asked.lanes) run_width_ = width_of_paying_runs();
    if (run_width_ != 0) splits_runs_ = false;
  }

  Version main() {
    const Dim3& block = job_.facts.block;
    const unsigned asked = job_.asked.lanes.value_or(run_width_);
    const bool is_settled = in_lockstep_ || asked != 0;
    const BlockTile first = in_lockstep_ ? warp_tile(block)
                            : asked != 0 ? fit_tile(block, asked, asked, job_.target)
                                         : probe_tile(block, job_.target);
    Version version = place(first, Role::main);
    const RegionProfile profile = profile_region(*version.function, first, job_);
    BlockTile best = is_settled ? first : choose_tile(profile, block, job_.target);
    // Gathers would double the time of a graph's search, or of a transpose in place.
    if (!is_settled && (best.lanes() == 1 || profile.uses_columns) &&
        none_of(instructions(*region_.thread), is_strictly_in_step)) {
      keeps_warps_whole_ = false;
    }
    if (keeps_warps_whole_ && !holds_whole_warps(best, block)) {
      // Rows of the chosen width keep the strides for which it was chosen.
      const BlockTile stack{{best.width, warp_size / best.width}, BlockTile::Layout::linear};
      best = best.width >= 8 && best.width < warp_size && block.volume() == block.x
                 ? stack
                 : warp_tile(block);
      const auto access = find_if(instructions(*region_.thread), needs_whole_warp);
      job_.remark(*access,
                  "each warp runs in step, because its lanes may pass values through memory here");
    }
    if (best != first) {
      version.function->eraseFromParent();
      version = place(best, Role::main);
    }
    has_loop_ = profile.has_loop;
    job_.takes_block_rows &= gains_from_block_rows(profile, best, block);
    if (job_.takes_block_rows) job_.made.loop_reordering = true;
    version.has_own_loop = profile.has_own_loop && best.lanes() == 1 && job_.asked.lanes != 1;
    job_.note_region(best, profile.scalar_cost, version.speculates, *region_.thread);
    return version;
  }

  // Whether the first and the last tile of a row are worth code of their own.
  bool has_borders(const BlockTile& main) const {
    constexpr unsigned most_instructions = 1200;
    constexpr std::int64_t most_tiles = 16;
    const std::int64_t width = job_.facts.block.x;
    const Function& thread = *region_.thread;
    return private_slots_ == 0 && !keeps_warps_whole_ && main.lanes() > 1 &&
           main.space(job_.facts.block).x == width && width % main.extent().x == 0 &&
           width > main.extent().x && width <= most_tiles * main.extent().x &&
           job_.asked.speculation.value_or(true) &&
           thread.getInstructionCount() <= most_instructions &&

           any_of(instructions(thread),
                  [](const Instruction& each) { return is_border_test(each); });
  }

  Version border(const BlockTile& main) const { return place(main, Role::border); }

  Version other_colour(const BlockTile& main) const { return place(main, Role::other_colour); }

  Version fallback(const BlockTile& main) const {
    return place(keeps_warps_whole_ ? main : fallback_tile(main, has_loop_, job_.target),
                 Role::fallback);
  }

  // Every row of a grid has edges. If masks are costly, the fallback's other parts go without.
  std::optional<Version> beside_edge(const BlockTile& main, const BlockTile& fallback) const {
    constexpr unsigned most_instructions = 400;
    if (!job_.takes_block_rows || job_.target.has_mask_registers || fallback == main ||
        region_.thread->getInstructionCount() > most_instructions) {
      return std::nullopt;
    }
    return place(fallback, Role::beside_edge);
  }

 private:
  enum class Role { main, other_colour, border, beside_edge, fallback };

  Function* place_copy(const BlockTile& tile) const {
    ValueToValueMapTy map;
    const Region copy{CloneFunction(region_.thread, map), region_.arguments};
    place_threads(*copy.thread, copy.origin(), job_.facts.block, tile, private_slots_);
    passes::run_pipeline(*copy.thread, "early-cse");
    ir::close_loops(*copy.thread);
    return copy.thread;
  }

  bool runs_pay() const {
    if (none_of(instructions(*region_.thread), may_divide)) return false;
    const BlockTile tile = probe_tile(job_.facts.block, job_.target);
    Function* trial = place_copy(tile);
    const scope_exit remove_trial([&] { trial->eraseFromParent(); });
    if (!has_runs(*trial, tile)) return false;
    const double whole = profile_region(*trial, tile, job_).vector_cost;
    split_runs(*trial, tile);
    return profile_region(*trial, tile, job_).vector_cost < whole;
  }

  // Padding makes indices such as `i + i / 8`, which step evenly only within a short run of
  // threads. Returns its length if a tile that narrow is the cheapest, or else 0.
  unsigned width_of_paying_runs() const {
    const unsigned full_width = job_.target.register_bits / 32;
    const unsigned width = padded_run_length(*region_.thread);
    if (width == 0 || width >= full_width) return 0;
    const auto profile = [&](const BlockTile& tile) {
      Function* trial = place_copy(tile);
      const scope_exit remove_trial([&] { trial->eraseFromParent(); });
      return profile_region(*trial, tile, job_);
    };
    // Splitting a row into runs this short is no faster than a gather.
    const RegionProfile wide = profile(probe_tile(job_.facts.block, job_.target));
    const RegionProfile narrow = profile(fit_tile(job_.facts.block, width, width, job_.target));
    const double cost = narrow.vector_cost * full_width / width;
    return cost <= std::min(wide.vector_cost, wide.scalar_cost) ? width : 0;
  }

  Version place(const BlockTile& tile, Role role) const {
    const bool may_decline = role != Role::fallback;
    Version version{place_copy(tile), tile};
    Function& function = *version.function;
    if (tile.lanes() == 1) return version;
    const bool is_row = may_decline && has_borders(tile);
    if (job_.asked.wide_access.value_or(true) && may_decline)
      unroll_row_walks(function, tile, job_);
    if (job_.asked.speculation.value_or(!job_.is_compact)) {
      const bool takes_colours = role <= Role::other_colour && !job_.target.has_mask_registers &&
                                 private_slots_ == 0 && !in_lockstep_;
      const Value* origin = Region{&function, region_.arguments}.origin()[0];
      auto find = [&](Instruction& instruction,
                      const analysis::Shapes& shapes) -> std::optional<Assumption> {
        if (takes_colours && !shapes.flow().loops().getLoopFor(instruction.getParent())) {
          if (auto colour = assume_colour(instruction, shapes, tile, role == Role::main)) {
            version.assumes_colour = true;
            return colour;
          }
        }
        const bool tests_border = is_row && is_border_test(instruction, origin);
        if (role == Role::border && tests_border) return std::nullopt;
        // A guess about a stride or a quotient that has just failed may well fail in every tile.
        if (role == Role::beside_edge && isa<BinaryOperator>(instruction)) return std::nullopt;
        return find_assumption(instruction, shapes, tile, job_.facts.small_buffers,
                               tests_border                          ? Splits::never
                               : private_slots_ != 0 || in_lockstep_ ? Splits::often
                                                                     : Splits::seldom);
      };
      version.may_decline =
          may_decline && speculate_on_entry(function, tile, find, /*most_checkpoints=*/3);
      version.speculates = speculate_in_loops(function, tile, find) || version.may_decline;
    }
    if (splits_runs_) split_runs(function, tile);
    if (is_row) split_uniform_tests(function, tile);
    return version;
  }

  const Region& region_;
  VectorJob& job_;
  unsigned private_slots_;
  bool in_lockstep_;
  bool keeps_warps_whole_;
  bool has_loop_ = false;
  bool splits_runs_ = false;
  unsigned run_width_ = 0;
};

Function* widen_and_erase(const Version& version, VectorJob& job, bool is_fallback) {
  widen::guard_division(*version.function);
  VectorBuilder builder(*version.function, version.tile, job, is_fallback);
  Function* result = widen_function(builder);
  if (version.tile.lanes() == 1 && !job.is_compact) {
    result->copyAttributesFrom(version.function);
    version.has_own_loop ? vectorize_own_loops(*result, job.target)
                         : tune_single_thread(*result, job);
  }
  version.function->eraseFromParent();
  return result;
}

}  // namespace

SmallVector<CallInst*> emit_region(IRBuilderBase& builder, const Region& region, VectorJob& job,
                                   unsigned private_slots) {
  Versions versions(region, job, private_slots);
  const Version main = versions.main();
  SmallVector<CallInst*> calls;
  Value* block_index = nullptr;
  auto call = [&](const Version& version, const Origin& origin, bool is_fallback = false) {
    SmallVector<Value*> arguments = region.arguments;
    append_range(arguments, origin);
    Function* tile = widen_and_erase(version, job, is_fallback);
    if (block_index) {
      tile = pass_block_index(*tile);
      arguments.push_back(block_index);
    }
    return calls.emplace_back(builder.CreateCall(tile, arguments));
  };

  Value* zero = builder.getInt32(0);
  const Dim3 space = main.tile.space(job.facts.block);
  const Origin ends =
      job.takes_block_rows ? Origin{} : find_ends(builder, region, main.tile, job.facts.block);
  const bool has_borders = versions.has_borders(main.tile);
  const auto unless = [&](Value* ran, function_ref<void()> body) {
    ir::emit_if(builder, builder.CreateNot(ran), [&]() -> Value* {
      body();
      return nullptr;
    });
  };
  const auto fall_back = [&](const Origin& origin) {
    const Version fallback = versions.fallback(main.tile);
    const Origin edge{space.x % main.tile.extent().x != 0 ? builder.getInt32(space.x) : nullptr};
    for_each_tile(builder, origin, main.tile.extent(), edge, fallback.tile,
                  [&](const Origin& part) {
                    const auto masked = [&] { call(fallback, part, true); };
                    const auto plain = versions.beside_edge(main.tile, fallback.tile);
                    plain ? unless(call(*plain, part, true), masked) : masked();
                  });
  };
  const auto run_tile = [&](const Origin& origin) {
    const auto call_at = [&](std::int64_t x, function_ref<Value*()> otherwise) {
      const Origin place{builder.getInt32(x), origin[1], origin[2]};
      return ir::emit_if(
          builder, builder.CreateICmpEQ(origin[0], place[0]),
          [&] { return call(versions.border(main.tile), place); }, otherwise);
    };
    const auto call_main = [&]() -> Value* {
      Value* ran = call(main, origin);
      if (!main.assumes_colour) return ran;
      return ir::emit_if(
          builder, ran, [&] { return builder.getTrue(); },
          [&] { return call(versions.other_colour(main.tile), origin); });
    };
    Value* ran =
        has_borders ? call_at(0, [&] { return call_at(space.x - main.tile.extent().x, call_main); })
                    : call_main();
    if (!main.may_decline && !has_borders) return;
    unless(ran, [&] { fall_back(origin); });
  };
  for_each_tile(builder, {zero, zero, zero}, space, ends, main.tile, run_tile,
                job.takes_block_rows ? &block_index : nullptr);
  region.thread->eraseFromParent();
  return calls;
}

CallInst* emit_tile(IRBuilderBase& builder, const Region& region, const BlockTile& tile,
                    Value* first, VectorJob& job, unsigned private_slots, bool is_fallback) {
  const Dim3& block = job.facts.block;
  Versions versions(region, job, private_slots, /*is_one_warp=*/true);
  const Version version = is_fallback ? versions.fallback(tile) : versions.main();
  const Dim3 space = version.tile.space(block);
  SmallVector<Value*> arguments = region.arguments;
  Value* rest = first;
  for (const std::int64_t extent : {space.x, space.y, space.z}) {
    arguments.push_back(builder.CreateURem(rest, builder.getInt32(extent)));
    rest = builder.CreateUDiv(rest, builder.getInt32(extent));
  }
  CallInst* call = builder.CreateCall(widen_and_erase(version, job, is_fallback), arguments);
  region.thread->eraseFromParent();
  return call;
}

}  // namespace lanewise::cpu
