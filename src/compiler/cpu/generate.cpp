// The CPU's pipeline, from a kernel's bitcode to its image.

#include "cpu/generate.h"

#include <llvm/IR/DebugInfo.h>

#include "analysis/find_block_wait.h"
#include "cpu/build_entry.h"
#include "cpu/check_supported.h"
#include "cpu/instrument/instrument.h"
#include "cpu/lower/flush_atomics.h"
#include "cpu/lower/insert_pauses.h"
#include "cpu/lower/link_library.h"
#include "cpu/lower/lower_arithmetic.h"
#include "cpu/lower/lower_cooperation.h"
#include "cpu/lower/lower_coordinates.h"
#include "cpu/lower/lower_lane_registers.h"
#include "cpu/lower/lower_narrow_floats.h"
#include "cpu/lower/lower_system.h"
#include "cpu/lower/place_shared_memory.h"
#include "cpu/lower/retarget.h"
#include "cpu/lower/share_fetches.h"
#include "cpu/matrix/lower_wmma.h"
#include "cpu/ptx/lower_inline_ptx.h"
#include "cpu/ptx/mbarrier_waits.h"
#include "cpu/stage_dump.h"
#include "cpu/vectorize/vectorize.h"
#include "cpu/x86/emit_code.h"
#include "cpu/x86/link_image.h"
#include "cpu/x86/x86.h"
#include "lanewise/error.h"
#include "passes/flushes.h"
#include "passes/inline_calls.h"
#include "passes/optimization.h"
#include "passes/pipeline.h"
#include "passes/prepare_kernel.h"
#include "widen/guard_division.h"

namespace lanewise::cpu {
namespace {

// The vectoriser has chosen its instructions, which instcombine would undo.
constexpr std::string_view final_passes = "function(dce),globaldce";

// Others would move, merge or drop the accesses that are to be checked.
constexpr std::string_view passes_before_checks = "sccp,loop-simplify";

// Both engines start from this code, math included, so they give the same bits.
void lower_to_scalar_code(llvm::Function& kernel, const protocol::CpuRequest& request) {
  const Dim3& block = request.variant.specialization.block;
  const VectorTarget target = vector_target(request.target);
  llvm::Module& module = *kernel.getParent();
  llvm::TargetMachine& machine = *target.machine;
  const Multiplier multiplier(block.volume(), target.registers * target.register_bits);
  transform::lower_flushes(module, /*device_flushes=*/false);
  lower_inline_ptx(module, block, multiplier);
  link_library(module);
  share_fetches(module);
  retarget(module, machine);
  transform::inline_calls(kernel, /*honor_noinline=*/false);
  lower_system(kernel);
  lower_mbarrier_tests(module, request.engine != Engine::fibers && !request.variant.is_checked);
  lower_narrow_floats(module);
  const auto simplify = [&](std::string_view passes) {
    transform::run_pipeline(module,
                            fmt::format("function({}),globaldce",
                                        request.variant.is_checked ? passes_before_checks : passes),
                            &machine);
  };
  simplify(transform::thread_passes_at(request.optimization));
  if (lower_coordinates(module)) simplify(transform::thread_passes_at(request.optimization));
  if (lower_wmma(module, multiplier)) {
    lower_narrow_floats(module);
    simplify("early-cse,combine,adce");
  }
  lower_arithmetic(module);
  flush_atomic_operands(module);
  check_supported(module);
}

void lower_for_fibers(llvm::Function& kernel, const protocol::Variant& variant,
                      protocol::CpuBinary& binary) {
  llvm::Module& module = *kernel.getParent();
  lower_warp_accesses(module);
  lower_lane_registers(module, variant.specialization.block);
  for (llvm::Function& function : module) lanes::guard_division(function);
  insert_pauses(module);
  if (variant.is_checked) {
    binary.checks = instrument(kernel, binary.variables);
    transform::run_pipeline(module, "function(early-cse,adce)");
  }
  lower_cooperation(module);
}

std::string emit_assembly(const llvm::Module& module, llvm::TargetMachine& machine) {
  return emit_code(*CloneModule(module), machine, llvm::CodeGenFileType::AssemblyFile);
}

protocol::CpuImage generate_image(llvm::Module& module, llvm::TargetMachine& machine,
                                  StageDump& dump) {
  if (dump.is_enabled()) dump.write("s", emit_assembly(module, machine));
  const std::string object = emit_code(module, machine, llvm::CodeGenFileType::ObjectFile);
  dump.finish_stage("object");
  protocol::CpuImage image = link_image(object, entry_symbol);
  dump.finish_stage("link");
  return image;
}

}  // namespace

protocol::CpuBinary generate(const protocol::CpuRequest& request) {
  StageDump dump(request);
  llvm::TargetMachine& machine = target_machine(request.target);
  machine.setOptLevel(transform::code_generation_at(request.optimization));
  llvm::LLVMContext context;
  context.setDiscardValueNames(!dump.is_enabled());

  const transform::PreparedKernel prepared = transform::prepare_kernel(
      context, request.variant, transform::ConstantMemory::parameters, /*honor_noinline=*/false);
  llvm::Module& module = *prepared.module;
  llvm::Function& kernel = *prepared.kernel;
  protocol::CpuBinary binary{.variables = prepared.variables,
                             .static_shared_bytes = static_shared_bytes(module),
                             .level = request.target.level};
  const std::vector<PackedParameter> parameters = lay_out_parameters(kernel);
  dump.finish_stage("prepare", &module);

  lower_to_scalar_code(kernel, request);
  lower_lane_registers(module, prepared.specialization.block);
  binary.dispatch.block_wait = analysis::find_block_wait(module);
  dump.finish_stage("scalar", &module);

  if (request.variant.is_checked) {
    binary.obstacle = "it is checked";
  } else if (request.engine != Engine::fibers) {
    VectorJob job(prepared.specialization, vector_target(request.target),
                  transform::choices_at(request.optimization, request.variant.choices));
    const auto obstacle = vectorize(kernel, job);
    if (obstacle && request.engine == Engine::vector) {
      throw CompileError("the kernel cannot run on the vector engine: " + *obstacle);
    }
    binary.engine = obstacle ? Engine::fibers : Engine::vector;
    binary.obstacle = obstacle.value_or("");
    if (!obstacle) binary.made = job.made;
    if (binary.made.streaming_stores == true) binary.dispatch.streamed_bytes = job.output_bytes;
    binary.remarks = std::move(job.remarks);
  }
  if (binary.engine == Engine::fibers) lower_for_fibers(kernel, request.variant, binary);
  connect_shared_fetches(module);
  expand_float_atomics(module);
  llvm::StripDebugInfo(module);
  dump.finish_stage(binary.engine == Engine::vector ? "vector" : "fibers", &module);

  const SharedMemory shared = place_shared_memory(kernel);
  binary.scratch_bytes = shared.scratch_bytes;
  build_entry(*shared.kernel, parameters, binary.engine);
  select_scalar_math(module, request.target);
  transform::run_pipeline(module, final_passes, &machine);
  fence_masked_stores(module, machine);
  dump.finish_stage("entry", &module);

  if (request.keeps_text) {
    llvm::raw_string_ostream(binary.ir) << module;
    binary.assembly = emit_assembly(module, machine);
  }
  binary.image = generate_image(module, machine, dump);
  return binary;
}

}  // namespace lanewise::cpu
