#pragma once

#include <llvm/IR/Module.h>

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace lanewise::ir {

// A step under the name by which lanewise-opt runs it and LANEWISE_DUMP shows it. It is bound to
// what it works on.
struct Pass {
  std::string_view name;
  std::function<void()> run;
};

// Passes after which the IR is valid.
struct Stage {
  std::string_view name;
  std::vector<Pass> passes;
};

using Stages = std::vector<Stage>;

// Runs stages. Given a folder, it writes there what each pass and stage made and how long it took,
// and verifies the IR, which is too slow to do always.
class StageRunner {
 public:
  // The files' names start with `name`.
  StageRunner(const std::string& dump_folder, std::string_view name);

  bool dumps() const { return !prefix_.empty(); }

  // A pass may replace the module.
  void run(const Stages& stages, const std::unique_ptr<llvm::Module>& module);
  // For work on something else, which `show` gives as text.
  void run(const Stages& stages, const std::function<std::string()>& show);
  void write(std::string_view suffix, std::string_view text) const;

 private:
  void run(const Stage& stage, std::string_view extension,
           const std::function<std::string()>& show);

  std::string prefix_;
  std::string timings_;
  int stages_ = 0;
};

}  // namespace lanewise::ir
