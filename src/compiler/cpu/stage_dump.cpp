#include "cpu/stage_dump.h"

#include <fmt/format.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/FileSystem.h>

#include <fstream>

#include "lanewise/error.h"

namespace lanewise::cpu {

StageDump::StageDump(const protocol::CpuRequest& request) {
  if (request.dump_folder.empty()) return;
  if (const std::error_code error = llvm::sys::fs::create_directories(request.dump_folder)) {
    throw UsageError(
        fmt::format("LANEWISE_DUMP: cannot create {}: {}", request.dump_folder, error.message()));
  }
  const Dim3& block = request.variant.specialization.block;
  prefix_ = fmt::format("{}/{:.150}.{}x{}x{}.", request.dump_folder, request.variant.symbol,
                        block.x, block.y, block.z);
}

void StageDump::finish_stage(std::string_view stage, const llvm::Module* module) {
  if (!is_enabled()) return;
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start_;
  timings_ += fmt::format("{:<12}{:8.2f} ms\n", stage, time.count());
  write("times", timings_);
  if (!module) return;

  std::string text;
  llvm::raw_string_ostream stream(text);
  stream << *module;
  write(fmt::format("{}-{}.ll", ++stages_, stage), text);
  text.clear();
  if (llvm::verifyModule(*module, &stream)) {
    throw InternalError(fmt::format("the stage '{}' made invalid IR: {}", stage, text));
  }
  start_ = std::chrono::steady_clock::now();
}

void StageDump::write(std::string_view suffix, std::string_view text) {
  const std::string path = prefix_ + std::string(suffix);
  if (!(std::ofstream(path) << text)) throw UsageError("LANEWISE_DUMP: cannot write " + path);
  start_ = std::chrono::steady_clock::now();
}

}  // namespace lanewise::cpu
