// The CPU's pipeline, from a kernel's bitcode to its image.

#include "cpu/generate.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfo.h>

#include "analysis/shared_bytes.h"
#include "analysis/waits.h"
#include "cpu/build_entry.h"
#include "cpu/check_supported.h"
#include "cpu/instrument/instrument.h"
#include "cpu/lower/drop_twins.h"
#include "cpu/lower/flush_atomics.h"
#include "cpu/lower/insert_pauses.h"
#include "cpu/lower/keep_polls.h"
#include "cpu/lower/limit_unrolling.h"
#include "cpu/lower/link_library.h"
#include "cpu/lower/lower_arithmetic.h"
#include "cpu/lower/lower_cooperation.h"
#include "cpu/lower/lower_coordinates.h"
#include "cpu/lower/lower_named_barriers.h"
#include "cpu/lower/lower_narrow_floats.h"
#include "cpu/lower/lower_system.h"
#include "cpu/lower/merge_equal_values.h"
#include "cpu/lower/place_shared_memory.h"
#include "cpu/lower/retarget.h"
#include "cpu/lower/share_fetches.h"
#include "cpu/matrix/lower_wmma.h"
#include "cpu/ptx/lower_inline_ptx.h"
#include "cpu/ptx/mbarrier_waits.h"
#include "cpu/vectorize/vectorize.h"
#include "cpu/x86/emit_image.h"
#include "cpu/x86/x86.h"
#include "lanewise/error.h"
#include "passes/debug_info.h"
#include "passes/flushes.h"
#include "passes/inline_calls.h"
#include "passes/keep_bad_accesses.h"
#include "passes/pipeline.h"
#include "passes/prepare_for_stepping.h"
#include "passes/split_digits.h"
#include "widen/guard_division.h"
#include "widen/lockstep.h"
#include "widen/unroll_over_arrays.h"

namespace lanewise::cpu {
namespace {

// The vectoriser has chosen its instructions, which instcombine would undo. Unused hidden
// parameters would take a quarter of each frame of a recursion.
constexpr std::string_view final_passes = "function(dce),globaldce,deadargelim";

// Others would move, merge or drop the accesses that are to be checked.
constexpr std::string_view passes_before_checks = "sccp,loop-simplify";

// Beyond this, LLVM's optimising code generator is far from linear, and may take minutes.
constexpr unsigned most_instructions_to_optimize = 80'000;

// What the passes share.
struct Job {
  const protocol::CpuRequest& request;
  passes::PreparedKernel& prepared;
  protocol::CpuBinary& binary;
  VectorTarget target = vector_target(request.target);
  Multiplier multiplier{static_cast<unsigned>(block().volume()),
                        target.registers * target.register_bits};
  std::vector<PackedParameter> parameters;
  Tables tables;

  llvm::Module& module() const { return *prepared.module; }
  llvm::Function& kernel() const { return *prepared.kernel; }
  const Dim3& block() const { return request.variant.specialization.block; }
  bool is_checked() const { return request.variant.is_checked; }
  bool is_stepped() const { return passes::is_stepped(module()); }
  bool stays_as_written() const { return is_checked() || is_stepped(); }
  bool is_for_speed() const {
    return !stays_as_written() && request.optimization == OptimizationLevel::o3;
  }

  void simplify(std::string_view list) const {
    if (is_checked()) list = passes_before_checks;
    if (is_stepped()) list = "loop-simplify";
    passes::run_pipeline(module(), fmt::format("function({}),globaldce", list), target.machine);
  }
  void simplify() const { simplify(passes::thread_passes_at(request.optimization)); }
};

void load(Job& job, llvm::LLVMContext& context) {
  job.prepared = passes::prepare_kernel(
      context, job.request.variant, passes::ConstantMemory::parameters, /*honor_noinline=*/false);
  job.binary = {.variables = job.prepared.variables,
                .static_shared_bytes = analysis::static_shared_bytes(job.module()),
                .level = job.request.target.level};
  job.parameters = lay_out_parameters(job.kernel());
  // A checked kernel also has a version without checks.
  if (passes::is_checked(job.module())) passes::set_checked(job.module(), job.is_checked());
  if (job.is_checked()) instrument_early(job.module(), job.tables);
}

void lower_matrices(Job& job) {
  if (!lower_wmma(job.module(), job.multiplier)) return;
  lower_narrow_floats(job.module());
  job.simplify("early-cse,combine,adce");
}

void try_to_vectorize(Job& job) {
  const protocol::CpuRequest& request = job.request;
  protocol::CpuBinary& binary = job.binary;
  if (job.is_checked()) binary.obstacle = "it is checked";
  if (job.is_stepped()) binary.obstacle = "it is being debugged";
  if (job.stays_as_written() || request.engine == Engine::fibers) return;
  VectorJob vectors(job.prepared.specialization, job.target,
                    passes::choices_at(request.optimization, request.variant.choices));
  const auto obstacle = vectorize(job.kernel(), vectors);
  if (obstacle && request.engine == Engine::vector) {
    throw CompileError("the kernel cannot run on the vector engine: " + *obstacle);
  }
  binary.engine = obstacle ? Engine::fibers : Engine::vector;
  binary.obstacle = obstacle.value_or(vectors.why_warps);
  if (obstacle) return;
  binary.made = vectors.made;
  binary.dispatch.may_wait = vectors.dispatch.may_wait;
  binary.dispatch.polls = vectors.dispatch.polls;
  if (binary.made.streaming_stores == true) binary.dispatch.streamed_bytes = vectors.output_bytes;
  binary.remarks = std::move(vectors.remarks);
}

void lower_for_fibers(Job& job) {
  if (job.binary.engine != Engine::fibers) return;
  lower_warp_accesses(job.module());
  lower_lane_registers(job.module(), job.block());
  for (llvm::Function& function : job.module()) widen::guard_division(function);
  // The checker is there to say that such code is wrong, and a debugger follows one thread.
  if (!job.stays_as_written()) keep_warps_in_step(job.module(), job.prepared.specialization);
  insert_pauses(job.module(), job.binary.dispatch);
  if (job.is_checked()) {
    job.binary.checks = instrument(job.kernel(), job.binary.variables, job.parameters, job.tables);
    passes::run_pipeline(job.module(), "function(early-cse,adce)");
  }
  lower_cooperation(job.module());
}

// With no parameters, which a debugger would add again.
std::string name_in_source(const std::string& symbol) {
  std::string name;
  return llvm::nonMicrosoftDemangle(symbol, name, /*CanHaveLeadingDot=*/false,
                                    /*ParseParams=*/false)
             ? name
             : symbol;
}

void make_entry(Job& job) {
  const SharedMemory shared = place_shared_memory(job.kernel());
  job.binary.scratch_bytes = shared.scratch_bytes;
  build_entry(*shared.kernel, job.parameters, job.binary.engine);
  job.binary.is_stepped = job.is_stepped();
  if (!passes::keeps_lines(job.module())) return;
  for (llvm::Function& function : job.module()) {
    if (function.isDeclaration()) continue;
    const bool is_entry = function.getName() == llvm::StringRef(entry_symbol);
    job.is_stepped()
        ? passes::finish_prologue(function)
        : passes::adopt_source_lines(function, name_in_source(is_entry ? job.request.variant.symbol
                                                                       : function.getName().str()));
  }
}

}  // namespace

ir::Stages stages(llvm::LLVMContext& context, const protocol::CpuRequest& request,
                  passes::PreparedKernel& prepared, protocol::CpuBinary& binary) {
  const auto job = std::make_shared<Job>(Job{request, prepared, binary});
  const auto of_module = [=](auto pass) { return [=] { pass(job->module()); }; };
  const auto of_job = [=](auto pass) { return [=] { pass(*job); }; };
  llvm::TargetMachine* machine = job->target.machine;
  // clang-format off
  return {
      {"prepare", {
          {"load", [=, &context] { load(*job, context); }}}},
      // Both engines start from this code, math included, so they give the same bits.
      {"scalar", {
          {"protect-lockstep", [=] { if (!job->stays_as_written()) widen::protect_lockstep(job->kernel(), job->prepared.specialization); }},
          {"keep-polls", [=] { if (!job->is_checked()) keep_polls(job->module()); }},
          {"lower-flushes", [=] { passes::lower_flushes(job->module(), /*device_flushes=*/false); }},
          {"lower-inline-ptx", [=] { lower_inline_ptx(job->module(), job->block(), job->multiplier); }},
          {"link-library", of_module(link_library)},
          {"share-fetches", of_module(share_fetches)},
          {"retarget", [=] { retarget(job->module(), *machine); }},
          {"inline-calls", [=] { passes::inline_calls(job->kernel(), /*honor_noinline=*/false); }},
          {"lower-system", [=] { lower_system(job->kernel()); }},
          {"lower-named-barriers", [=] { lower_named_barriers(job->kernel()); }},
          {"lower-mbarrier-tests", [=] { lower_mbarrier_tests(job->module(), !job->stays_as_written() && job->request.engine != Engine::fibers); }},
          {"lower-narrow-floats", of_module(lower_narrow_floats)},
          {"limit-unrolling", [=] { limit_unrolling(job->kernel()); }},
          {"simplify", [=] { job->simplify(); }},
          {"split-digits", [=] { if (job->is_for_speed() && passes::split_digits(job->kernel())) job->simplify(); }},
          {"unroll-over-arrays", [=] { if (job->is_for_speed() && widen::unroll_over_arrays(job->kernel())) job->simplify(); }},
          {"drop-twins", [=] { if (!job->stays_as_written()) drop_twins(job->kernel(), job->block()); }},
          {"lower-coordinates", [=] { if (lower_coordinates(job->module())) job->simplify(); }},
          {"merge-equal-values", [=] { if (!job->stays_as_written()) merge_equal_values(job->kernel()); }},
          {"lower-matrices", of_job(lower_matrices)},
          {"lower-arithmetic", of_module(lower_arithmetic)},
          {"flush-atomic-operands", of_module(flush_atomic_operands)},
          {"weaken-fences", [=] { if (!job->is_checked()) weaken_fences_beside_locks(job->module()); }},
          {"check-supported", of_module(check_supported)},
          {"lower-lane-registers", [=] { lower_lane_registers(job->module(), job->block()); }},
          {"find-block-wait",
           [=] { job->binary.dispatch.block_wait = analysis::find_block_wait(job->module()); }}}},
      {"engine", {
          {"vectorize", of_job(try_to_vectorize)},
          {"lower-for-fibers", of_job(lower_for_fibers)},
          {"connect-shared-fetches", of_module(connect_shared_fetches)},
          {"expand-float-atomics", of_module(expand_float_atomics)},
          {"strip-lines", [=] { if (!passes::keeps_lines(job->module())) llvm::StripDebugInfo(job->module()); }}}},
      {"entry", {
          {"make-entry", of_job(make_entry)},
          {"select-scalar-math", [=] { select_scalar_math(job->module(), job->request.target); }},
          {"remove-dead-code", [=] { if (!job->is_stepped()) passes::run_pipeline(job->module(), final_passes, machine); }},
          {"fence-masked-stores", [=] { fence_masked_stores(job->module(), *machine); }}}}};
  // clang-format on
}

protocol::CpuBinary generate(const protocol::CpuRequest& request) {
  ir::StageRunner runner(request.dump_folder, passes::dump_name(request.variant));
  llvm::TargetMachine& machine = target_machine(request.target);
  machine.setOptLevel(passes::code_generation_at(request.optimization));
  llvm::LLVMContext context;
  context.setDiscardValueNames(!runner.dumps());
  passes::PreparedKernel prepared;
  protocol::CpuBinary binary;
  runner.run(stages(context, request, prepared, binary), prepared.module);

  binary.lines = request.variant.code.lines;

  llvm::Module& module = *prepared.module;
  if (binary.is_stepped || module.getInstructionCount() > most_instructions_to_optimize) {
    machine.setOptLevel(llvm::CodeGenOptLevel::None);
  }
  const auto assembly = [&] {
    return emit_code(*CloneModule(module), machine, llvm::CodeGenFileType::AssemblyFile);
  };
  if (runner.dumps()) runner.write("s", assembly());
  if (request.keeps_text) {
    llvm::raw_string_ostream(binary.ir) << module;
    binary.assembly = assembly();
  }
  binary.image = link_image(emit_code(module, machine, llvm::CodeGenFileType::ObjectFile),
                            entry_symbol, passes::keeps_lines(module));
  return binary;
}

}  // namespace lanewise::cpu
