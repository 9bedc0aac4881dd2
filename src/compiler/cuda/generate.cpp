#include "cuda/generate.h"

#include <fmt/format.h>
#include <llvm/IR/DebugInfo.h>

#include "abi/nested/gpu.h"
#include "analysis/packed_places.h"
#include "cuda/coarsen/coarsen.h"
#include "cuda/loops/block_loop_obstacles.h"
#include "cuda/loops/loop_over_blocks.h"
#include "cuda/loops/share_bases.h"
#include "cuda/loops/unroll_counted_loops.h"
#include "cuda/loops/unroll_matrix_loops.h"
#include "cuda/loops/unroll_strided_loops.h"
#include "cuda/lower/address_matrices.h"
#include "cuda/lower/link_libdevice.h"
#include "cuda/lower/lower_atomics.h"
#include "cuda/lower/lower_grid_sync.h"
#include "cuda/lower/lower_textures.h"
#include "cuda/lower/nest.h"
#include "cuda/lower/place_memory.h"
#include "cuda/lower/type_copies.h"
#include "cuda/scoped_option.h"
#include "cuda/target.h"
#include "cuda/workarounds/keep_wrapping_indices.h"
#include "cuda/workarounds/separate_asm_operands.h"
#include "cuda/workarounds/settle_struct_parameters.h"
#include "passes/flushes.h"
#include "passes/lower_launches.h"
#include "passes/optimization.h"
#include "passes/pipeline.h"
#include "passes/prepare_kernel.h"
#include "widen/normalize.h"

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

protocol::BlockLoop choose_block_loop(const transform::PreparedKernel& prepared, Scheduling asked,
                                      std::uint64_t parameter_bytes) {
  if (asked == Scheduling::standard) return {};
  if (parameter_bytes > protocol::gpu_parameter_bytes)
    return {.obstacle = "the kernel's parameters leave no room for the loop's"};
  std::string obstacle = find_block_loop_obstacle(prepared, asked);
  return {obstacle.empty() ? asked : Scheduling::standard, std::move(obstacle)};
}

void optimize(Module& module, TargetMachine& machine, OptimizationLevel level) {
  // The assembler unrolls further by itself. With LLVM's usual eight copies, short loops spend most
  // of their iterations in the remainder, one load at a time.
  const ScopedOption four_copies("unroll-max-count", "4");
  module.setDataLayout(machine.createDataLayout());
  transform::run_pipeline(module, transform::standard_passes_at(level), &machine);
  transform::lower_flushes(module, /*device_flushes=*/true);
  if (level != OptimizationLevel::o3) return;
  unroll_strided_loops(module);
  unroll_matrix_loops(module, machine);
}

transform::PreparedKernel prepare(LLVMContext& context, const protocol::GpuRequest& request,
                                  protocol::GpuBinary& binary) {
  if (!request.variant.children) {
    return transform::prepare_kernel(context, request.variant,
                                     transform::ConstantMemory::module_globals,
                                     /*honor_noinline=*/request.scheduling == Scheduling::standard);
  }
  ResidentKernel resident =
      prepare_resident_kernel(context, request.variant, request.compute_capability);
  binary.team_shared_bytes = resident.static_shared_bytes;
  return std::move(resident.prepared);
}

}  // namespace

protocol::GpuBinary generate(const protocol::GpuRequest& request) {
  LLVMContext context;
  context.setDiscardValueNames(true);
  const bool wants_loop = request.scheduling != Scheduling::standard;
  protocol::GpuBinary binary;
  transform::PreparedKernel prepared = prepare(context, request, binary);
  const bool is_parent = transform::calls_device_runtime(*prepared.module);
  Module& module = *prepared.module;
  const std::uint64_t most_parameter_bytes = analysis::packed_places(*prepared.kernel).back() + 8 +
                                             (wants_loop ? block_loop_parameter_bytes : 0) +
                                             (is_parent ? sizeof(abi::Setup) : 0);
  TargetMachine& machine = target_machine(request.compute_capability, most_parameter_bytes > 4096);
  module.setDataLayout(machine.createDataLayout());
  check_libdevice(module, request.libdevice);
  const protocol::BlockLoop block_loop =
      choose_block_loop(prepared, request.scheduling, most_parameter_bytes);
  StripDebugInfo(module);
  if (is_parent) link_device_runtime(prepared, request.compute_capability);

  binary.variables = std::move(prepared.variables);
  move_tables_to_global_memory(module);
  CodeChoices choices = transform::choices_at(request.optimization, request.variant.choices);
  if (lower_grid_sync(module) || is_parent) choices.coarsening = 1;
  binary.coarsening =
      coarsen(prepared, choices.coarsening.value_or(prepared.specialization.large_grid ? 0 : 1));
  binary.block_loop = block_loop;
  if (block_loop.scheduling != Scheduling::standard)
    loop_over_blocks(prepared, block_loop.scheduling);
  Function& kernel = *prepared.kernel;
  binary.constants = declare_constant_copies(module);
  if (request.declare_block) {
    declare_block_shape(kernel, request.variant.specialization.block, binary.coarsening);
  }
  kernel.setName(name_for_ptx(kernel.getName()));
  binary.entry = kernel.getName();

  lower_textures(module);
  lower_fast_tanh(module, request.compute_capability);
  link_libdevice(kernel, request.libdevice, request.compute_capability);
  align_arrays(module);
  optimize(module, machine, request.optimization);
  if (request.optimization == OptimizationLevel::o3) {
    lengthen_counted_loops(kernel);
    share_bases_in_loops(kernel, prepared.specialization.small_buffers);
  }
  type_copies(module, machine);
  address_matrices(module);
  lower_atomics(module, request.compute_capability);
  // After optimisation, which needs to see that separate arrays do not overlap.
  binary.moved_shared_bytes = move_large_shared_memory(module);
  for (Function& function : module) {
    if (function.isDeclaration()) continue;
    // After a loop with two entries, the assembler may run a warp operation before its lanes meet.
    lanes::make_reducible(function);
    separate_asm_operands(function);
    keep_wrapping_indices(function);
  }
  settle_struct_parameters(kernel);
  if (request.keeps_ir) raw_string_ostream(binary.ir) << module;
  binary.code = emit_ptx(module, machine);
  return binary;
}

}  // namespace lanewise::cuda
