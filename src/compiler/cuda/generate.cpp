#include "cuda/generate.h"

#include <llvm/IR/DebugInfo.h>

#include "abi/nested/gpu.h"
#include "analysis/parameters.h"
#include "cuda/coarsen/coarsen.h"
#include "cuda/loops/block_loop_obstacles.h"
#include "cuda/loops/loop_over_blocks.h"
#include "cuda/loops/unroll_counted_loops.h"
#include "cuda/loops/unroll_strided_loops.h"
#include "cuda/lower/address_matrices.h"
#include "cuda/lower/link_libdevice.h"
#include "cuda/lower/lower_atomics.h"
#include "cuda/lower/lower_grid_sync.h"
#include "cuda/lower/lower_textures.h"
#include "cuda/lower/nest.h"
#include "cuda/lower/place_memory.h"
#include "cuda/lower/type_copies.h"
#include "cuda/order/load_before_divisions.h"
#include "cuda/target.h"
#include "cuda/workarounds/hoist_over_asm_branches.h"
#include "cuda/workarounds/keep_wrapping_indices.h"
#include "cuda/workarounds/separate_asm_operands.h"
#include "cuda/workarounds/settle_struct_parameters.h"
#include "passes/flushes.h"
#include "passes/lower_launches.h"
#include "passes/pipeline.h"
#include "passes/slow_choices.h"
#include "widen/lockstep.h"
#include "widen/normalize.h"
#include "widen/share_bases.h"
#include "widen/unroll_over_arrays.h"

namespace lanewise::cuda {
namespace {

using namespace llvm;

// The assembler then never takes more registers than the block can have. PTX allows only one of the
// two bounds, and the user's own also says how many registers to aim for.
void declare_block_shape(Function& kernel, Dim3 block, const protocol::Coarsening& coarsening) {
  if (kernel.hasFnAttribute("nvvm.maxntid")) return;
  kernel.addFnAttr(coarsening.shrinks_block ? "nvvm.maxntid" : "nvvm.reqntid",
                   fmt::format("{},{},{}", block.x, block.y, block.z));
}

// The name stays readable, because profilers show it.
std::string name_for_ptx(StringRef symbol) {
  std::string name = symbol.str();
  std::ranges::replace_if(name, [](char letter) { return !isAlnum(letter); }, '_');
  return name.size() > 1 ? name : name + "_";
}

protocol::BlockLoop choose_block_loop(const passes::PreparedKernel& prepared, Scheduling asked,
                                      std::uint64_t parameter_bytes) {
  if (asked == Scheduling::standard) return {};
  if (parameter_bytes > protocol::gpu_parameter_bytes)
    return {.obstacle = "the kernel's parameters leave no room for the loop's"};
  std::string obstacle = find_block_loop_obstacle(prepared, asked);
  return {obstacle.empty() ? asked : Scheduling::standard, std::move(obstacle)};
}

// What the passes share.
struct Job {
  const protocol::GpuRequest& request;
  passes::PreparedKernel& prepared;
  protocol::GpuBinary& binary;
  bool is_parent = false;
  bool synchronizes_grid = false;
  bool keeps_order = false;
  std::uint64_t most_parameter_bytes = 0;

  Module& module() const { return *prepared.module; }
  Function& kernel() const { return *prepared.kernel; }
  TargetMachine& machine() const {
    return target_machine(request.compute_capability, most_parameter_bytes > 4096);
  }
};

void load(Job& job, LLVMContext& context) {
  const protocol::GpuRequest& request = job.request;
  const bool wants_loop = request.scheduling != Scheduling::standard;
  if (request.variant.children) {
    ResidentKernel resident =
        prepare_resident_kernel(context, request.variant, request.compute_capability);
    job.binary.team_shared_bytes = resident.static_shared_bytes;
    job.prepared = std::move(resident.prepared);
  } else {
    job.prepared =
        passes::prepare_kernel(context, request.variant, passes::ConstantMemory::module_globals,
                               /*honor_noinline=*/!wants_loop);
  }
  job.is_parent = passes::calls_device_runtime(job.module());
  job.most_parameter_bytes = analysis::packed_places(job.kernel()).back() + 8 +
                             (wants_loop ? block_loop_parameter_bytes : 0) +
                             (job.is_parent ? sizeof(abi::Setup) : 0);
  job.module().setDataLayout(job.machine().createDataLayout());
  check_libdevice(job.module(), request.libdevice);
  job.binary.block_loop =
      choose_block_loop(job.prepared, request.scheduling, job.most_parameter_bytes);
  StripDebugInfo(job.module());
  if (job.is_parent) link_device_runtime(job.prepared, request.compute_capability);
  job.binary.variables = std::move(job.prepared.variables);
}

void try_to_coarsen(Job& job) {
  CodeChoices choices = passes::choices_at(job.request.optimization, job.request.variant.choices);
  if (job.synchronizes_grid || job.is_parent) choices.coarsening = 1;
  job.binary.coarsening = coarsen(
      job.prepared, choices.coarsening.value_or(job.prepared.specialization.large_grid ? 0 : 1));
}

void schedule_blocks(Job& job) {
  const Scheduling scheduling = job.binary.block_loop.scheduling;
  if (scheduling != Scheduling::standard) loop_over_blocks(job.prepared, scheduling);
}

void declare_entry(Job& job) {
  job.binary.constants = declare_constant_copies(job.module());
  if (job.request.declare_block) {
    declare_block_shape(job.kernel(), job.request.variant.specialization.block,
                        job.binary.coarsening);
  }
  job.kernel().setName(name_for_ptx(job.kernel().getName()));
  job.binary.entry = job.kernel().getName();
}

void unroll_over_arrays(Job& job) {
  const auto is_array = [](const Instruction& instruction) {
    const auto* variable = dyn_cast<AllocaInst>(&instruction);
    return variable && variable->getAllocatedType()->isAggregateType();
  };
  if (job.request.optimization != OptimizationLevel::o3 || none_of(job.kernel().front(), is_array))
    return;
  passes::run_pipeline(job.kernel(), passes::thread_passes);
  widen::unroll_over_arrays(job.kernel(), /*most_calls=*/16);
}

// Math functions have branches for rare operands. LLVM sinks their arithmetic past many of those to
// its first use but leaves the loads of their coefficients, which then take all the registers.
void link_math(Job& job) {
  constexpr int many_calls = 16;
  const auto is_math = [](const Instruction& instruction) {
    const auto* call = dyn_cast<CallInst>(&instruction);
    return call && !isa<IntrinsicInst>(call) && call->getType()->isDoubleTy();
  };
  job.keeps_order = count_if(instructions(job.kernel()), is_math) >= many_calls;
  link_libdevice(job.kernel(), job.request.libdevice, job.request.compute_capability);
}

void optimize(Job& job) {
  Module& module = job.module();
  TargetMachine& machine = job.machine();
  const OptimizationLevel level = job.request.optimization;
  const ScopedOption sinking("instcombine-code-sinking", job.keeps_order ? "false" : "true");
  // LLVM would pack a loop's bytes four to a register. That doubles the branches, and was slower.
  const ScopedOption no_packing("vectorize-loops", "false");
  // The assembler unrolls further by itself. With LLVM's usual eight copies, short loops spend most
  // of their iterations in the remainder, one load at a time.
  const ScopedOption four_copies("unroll-max-count", "4");
  module.setDataLayout(machine.createDataLayout());
  passes::run_pipeline(module, passes::standard_passes_at(level), &machine);
  passes::lower_flushes(module, /*device_flushes=*/true);
  if (level != OptimizationLevel::o3) return;
  unroll_strided_loops(module);
  unroll_matrix_loops(module, machine);
}

void tune_loops(Job& job) {
  if (job.request.optimization != OptimizationLevel::o3) return;
  lengthen_counted_loops(job.kernel());
  widen::share_bases_in_loops(job.kernel(), job.prepared.specialization.small_buffers);
}

void load_early(Job& job) {
  if (job.request.optimization == OptimizationLevel::o3) load_before_divisions(job.kernel());
}

ir::Stages stages_of(const std::shared_ptr<Job>& job, LLVMContext& context) {
  const auto of_module = [=](auto pass) { return [=] { pass(job->module()); }; };
  const auto of_job = [=](auto pass) { return [=] { pass(*job); }; };
  const auto of_functions = [=](auto pass) {
    return [=] {
      for (Function& function : job->module()) {
        if (!function.isDeclaration()) pass(function);
      }
    };
  };
  const int capability = job->request.compute_capability;
  // clang-format off
  return {
      {"prepare", {
          {"load", [=, &context] { load(*job, context); }}}},
      {"threads", {
          {"protect-lockstep", [=] { widen::protect_lockstep(job->kernel(), job->prepared.specialization); }},
          {"move-tables", of_module(move_tables_to_global_memory)},
          {"lower-grid-sync", [=] { job->synchronizes_grid = lower_grid_sync(job->module()); }},
          {"coarsen", of_job(try_to_coarsen)},
          {"loop-over-blocks", of_job(schedule_blocks)},
          {"declare-entry", of_job(declare_entry)}}},
      {"optimize", {
          {"lower-textures", of_module(lower_textures)},
          {"lower-fast-tanh", [=] { lower_fast_tanh(job->module(), capability); }},
          // Before math functions make the loops long.
          {"unroll-over-arrays", of_job(unroll_over_arrays)},
          {"link-libdevice", of_job(link_math)},
          {"align-arrays", of_module(align_arrays)},
          {"optimize", of_job(optimize)},
          {"tune-loops", of_job(tune_loops)},
          {"branch-around-slow-choices", of_functions([](Function& each) { passes::branch_around_slow_choices(each, /*only_in_loops=*/false); })},
          {"load-before-divisions", of_job(load_early)},
          {"type-copies", [=] { type_copies(job->module(), job->machine()); }},
          {"address-matrices", of_module(address_matrices)},
          {"lower-atomics", [=] { lower_atomics(job->module(), capability); }},
          // After optimisation, which needs to see that separate arrays do not overlap.
          {"move-large-shared-memory",
           [=] { job->binary.moved_shared_bytes = move_large_shared_memory(job->module()); }}}},
      {"workarounds", {
          // After a loop with two entries, the assembler may run a warp operation before its lanes meet.
          {"make-reducible", of_functions(widen::make_reducible)},
          {"hoist-over-asm-branches", of_functions(hoist_over_asm_branches)},
          {"separate-asm-operands", of_functions(separate_asm_operands)},
          {"keep-wrapping-indices", of_functions(keep_wrapping_indices)},
          {"settle-struct-parameters", [=] { settle_struct_parameters(job->kernel()); }}}}};
  // clang-format on
}

}  // namespace

ir::Stages stages(LLVMContext& context, const protocol::GpuRequest& request,
                  passes::PreparedKernel& prepared, protocol::GpuBinary& binary) {
  return stages_of(std::make_shared<Job>(Job{request, prepared, binary}), context);
}

protocol::GpuBinary generate(const protocol::GpuRequest& request) {
  ir::StageRunner runner(
      request.dump_folder,
      fmt::format("{}.sm_{}", passes::dump_name(request.variant), request.compute_capability));
  LLVMContext context;
  context.setDiscardValueNames(!runner.dumps());
  passes::PreparedKernel prepared;
  protocol::GpuBinary binary;
  const auto job = std::make_shared<Job>(Job{request, prepared, binary});
  runner.run(stages_of(job, context), prepared.module);
  if (request.keeps_ir) raw_string_ostream(binary.ir) << *prepared.module;
  const ScopedOption no_sinking("disable-machine-sink", job->keeps_order ? "true" : "false");
  binary.code = emit_ptx(*prepared.module, job->machine());
  if (runner.dumps()) runner.write("ptx", binary.code);
  return binary;
}

}  // namespace lanewise::cuda
