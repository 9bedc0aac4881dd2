#pragma once

#include <deque>

#include "lanewise/kernel.h"
#include "raw/device.h"
#include "support/long_mutex.h"

namespace lanewise::raw {

class Function;
class StandIns;

// The device code of one source, or of all the relocatable sources of an executable or a library.
// It is linked and loaded on a device when that first needs it.
class LANEWISE_API Module {
 public:
  Module();
  // None of its kernels may be running.
  ~Module();
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  // `embedded` is a protocol::EmbeddedCode, and stays readable for as long as the module is used.
  static bool is_relocatable(const void* embedded);
  void add(const void* embedded);

  Function& function(Device& device, const std::string& symbol);
  AnyBuffer variable(Device& device, const std::string& symbol);
  // These link and load it. The second is null if it has no such kernel.
  void prepare(Device& device);
  Function* find_function(Device& device, const std::string& symbol);

  // Loads the modules of a small program. One that fails says so when it is needed.
  static void prepare_all(Device& device);
  static void reset_all(const Device& device);

 private:
  struct Loaded {
    std::shared_ptr<core::ProgramState> program;
    int compute_capability;
    std::shared_ptr<StandIns> stand_ins;
    std::map<std::string, std::shared_ptr<Function>> functions;
  };

  Loaded& load(Device& device);

  LongMutex mutex_;
  std::vector<const void*> embedded_;
  std::map<int, Loaded> by_ordinal_;
  const core::ProgramState* first_ = nullptr;
  std::optional<Status> failure_;
};

}  // namespace lanewise::raw
