#include "ir/stages.h"

#include <llvm/IR/Verifier.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/ScopedPrinter.h>

#include <chrono>
#include <fstream>

#include "lanewise/error.h"

namespace lanewise::ir {

StageRunner::StageRunner(const std::string& dump_folder, std::string_view name) {
  if (dump_folder.empty()) return;
  if (const std::error_code error = llvm::sys::fs::create_directories(dump_folder)) {
    throw UsageError(
        fmt::format("LANEWISE_DUMP: cannot create {}: {}", dump_folder, error.message()));
  }
  prefix_ = fmt::format("{}/{}.", dump_folder, name);
}

void StageRunner::run(const Stages& stages, const std::unique_ptr<llvm::Module>& module) {
  for (const Stage& stage : stages) {
    run(stage, "ll", [&] { return llvm::to_string(*module); });
    std::string problems;
    if (llvm::raw_string_ostream stream(problems);
        dumps() && llvm::verifyModule(*module, &stream)) {
      throw InternalError(fmt::format("the stage '{}' made invalid IR: {}", stage.name, problems));
    }
  }
}

void StageRunner::run(const Stages& stages, const std::function<std::string()>& show) {
  for (const Stage& stage : stages) run(stage, "txt", show);
}

void StageRunner::run(const Stage& stage, std::string_view extension,
                      const std::function<std::string()>& show) {
  ++stages_;
  std::string shown;
  for (const auto [index, pass] : llvm::enumerate(stage.passes)) {
    const auto start = std::chrono::steady_clock::now();
    pass.run();
    if (!dumps()) continue;
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    write("times", timings_ += fmt::format("{:<28}{:8.2f} ms\n", pass.name, time.count()));
    if (const std::string before = std::exchange(shown, show()); shown != before) {
      write(fmt::format("{}.{:02}-{}.{}", stages_, index + 1, pass.name, extension), shown);
    }
  }
  if (dumps()) write(fmt::format("{}-{}.{}", stages_, stage.name, extension), shown);
}

void StageRunner::write(std::string_view suffix, std::string_view text) const {
  const std::string path = prefix_ + std::string(suffix);
  if (!(std::ofstream(path) << text)) throw UsageError("LANEWISE_DUMP: cannot write " + path);
}

}  // namespace lanewise::ir
