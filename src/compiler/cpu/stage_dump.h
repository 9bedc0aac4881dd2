#pragma once

#include <llvm/IR/Module.h>

#include <chrono>
#include <string>
#include <string_view>

#include "protocol/cpu.h"

namespace lanewise::cpu {

// Writes what each stage of a compile made and how long it took, if the request names a folder.
// It also verifies the IR, which is too slow to do always.
class StageDump {
 public:
  explicit StageDump(const protocol::CpuRequest& request);

  bool is_enabled() const { return !prefix_.empty(); }

  void finish_stage(std::string_view stage, const llvm::Module* module = nullptr);
  // The time since the last stage is not counted.
  void write(std::string_view suffix, std::string_view text);

 private:
  std::string prefix_;
  std::string timings_;
  int stages_ = 0;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace lanewise::cpu
