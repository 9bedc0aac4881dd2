#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "backend/backend.h"
#include "cuda/run/context.h"
#include "cuda/run/hints.h"
#include "protocol/cuda.h"

namespace lanewise::cuda {

// A loaded cubin.
class Module {
 public:
  Module(Context& context, const std::string& cubin);
  ~Module();
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  Context& context() const { return context_; }
  FunctionHandle function(const std::string& name) const;
  int attribute(FunctionHandle function, FunctionAttribute attribute) const;
  // Empty if the module has no such variable.
  std::span<std::byte> variable(const std::string& name) const;

 private:
  Context& context_;
  ModuleHandle handle_ = nullptr;
};

class Children;

// A kernel in a module.
class Function : public backend::Code {
 public:
  Function(std::shared_ptr<Module> module, const std::string& entry, const Signature& signature,
           protocol::VariableParameters variable_parameters, std::size_t moved_shared_bytes);

  // For a kernel that was compiled to be coarsened, on a GPU with that many multiprocessors.
  void allow_coarsening(const protocol::Coarsening& coarsening, int processors);
  // The grid and block to launch, in place of those that were asked for.
  LaunchConfig coarsened(LaunchConfig config) const;

  void allow_block_loop(protocol::BlockLoop loop) { block_loop_ = std::move(loop); }

  void follow(const PlanChoices& choices) override;
  void describe(const LaunchConfig& asked, ExecutionPlan& plan) const override;

  const std::string* interned_name() const { return interned_name_; }
  std::size_t parameter_count() const { return offsets_.size() + 1; }
  // Those that the kernel takes, before any for its hints.
  std::size_t used_parameters() const {
    return offsets_.size() + (coarsening_.factor > 1 || children);
  }
  bool needs_counter() const { return hints_ && hints_->needs_counter(); }
  // Null if it has none.
  const Hints* hints() const { return hints_.get(); }
  // Throws if the driver has refused a launch, or a graph's node.
  void check_launch(Result result, const LaunchConfig& config) const {
    if (result != Result::success) refuse(result, config);
  }

  // For these two the module's context is current. `bind` fills `parameters` with pointers into
  // `asked` and `arguments`. A kernel that has children needs an abi::Setup, and one that is
  // scheduled dynamically a BlockCounter's address.
  KernelNode bind(const LaunchConfig& asked, const std::byte* arguments, const void** parameters,
                  const void* setup = nullptr) const;
  void launch(StreamHandle stream, LaunchLog& log, const LaunchConfig& config,
              const std::byte* arguments, const void* setup = nullptr,
              void* counter = nullptr) const;

  std::shared_ptr<const Children> children;  // if it calls the device runtime

 private:
  Result launch_with_hints(StreamHandle stream, const KernelNode& plain, bool cooperative,
                           const std::byte* arguments, void* counter) const;
  void allow_shared_bytes(std::size_t bytes) const;
  [[noreturn]] void refuse(Result result, const LaunchConfig& config) const;

  std::shared_ptr<Module> module_;
  FunctionHandle handle_;
  const std::string* interned_name_;
  std::vector<std::size_t> offsets_;
  std::size_t moved_shared_bytes_;
  protocol::Coarsening coarsening_;
  std::int64_t least_threads_to_coarsen_ = 0;
  const Signature signature_;
  protocol::BlockLoop block_loop_;
  std::unique_ptr<const Hints> hints_;
  std::optional<std::size_t> persisting_offset_;  // of the pointer, among the arguments
  mutable std::mutex opting_in_;
  mutable std::atomic<std::size_t> allowed_shared_bytes_;
};

}  // namespace lanewise::cuda
