#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "core/kernel_state.h"
#include "core/pack_arguments.h"
#include "core/variables.h"
#include "lanewise/options.h"
#include "support/long_mutex.h"

namespace lanewise::cache {
class ProfileRecorder;
}

namespace lanewise::core {

// A program's kernels and variables. Every compile starts in `parse` or in `build`.
class ProgramState {
 public:
  // Without a `store`, each compile uses the one that the device has then.
  ProgramState(DeviceState& device, std::vector<Source> sources, const CompileOptions& options,
               std::shared_ptr<cache::Store> store = nullptr);

  // Of the code that objects embed. `elsewhere` is null, or the same program on another device.
  ProgramState(DeviceState& device, std::vector<std::string> units, const ProgramState* elsewhere);

  DeviceState& device() const { return device_; }
  const std::string& notes() const { return notes_; }
  OptimizationLevel optimization() const { return optimization_; }

  KernelState& kernel(std::string_view name);
  std::vector<KernelState*> kernels();
  std::vector<Signature> signatures();
  AnyBuffer symbol(std::string_view name, ElementType element);
  std::vector<Symbol> symbols();
  // Keeps what a variable's value refers to, in place of what it did.
  void keep_for(const Symbol& variable, References references);
  bool is_outdated() const;

  // A variable's, by its symbol in the IR.
  AnyBuffer storage(const std::string& symbol);
  // These two are null or empty if it has no such symbol.
  KernelState* find_kernel_by_symbol(const std::string& symbol);
  AnyBuffer find_variable_by_symbol(const std::string& symbol);
  void reset_variables();

  void drop_unusable_facts(protocol::Specialization& facts) const;
  // `asked`, and the choices that the program's options make for all its kernels.
  PlanChoices resolve(const PlanChoices& asked) const {
    return asked.over({.engine = engine_, .optimization = optimization_, .code = choices_});
  }
  std::unique_ptr<LoadedVariant> build(const protocol::ParsedProgram& parsed,
                                       const protocol::KernelInfo& kernel,
                                       const LoadedVariant::Origin& origin);
  void precompile(const protocol::ParsedProgram& parsed, const protocol::KernelInfo& kernel,
                  const LoadedVariant::Origin& origin) const;
  Listing list(const protocol::ParsedProgram& parsed, const protocol::KernelInfo& kernel,
               const LoadedVariant::Origin& origin) const;
  std::shared_ptr<cache::Store> cache() const { return store_ ? store_ : device_.cache(); }

 private:
  void record(cache::ProfileRecorder& recorder, const protocol::ParsedProgram& parsed,
              const protocol::KernelInfo& kernel, const protocol::KernelOrder& order) const;
  // Adds the kernels and variables that are new.
  std::shared_ptr<const protocol::ParsedProgram> parse(const protocol::ParseRequest& request);
  void check_same_files(const protocol::ParsedProgram& later) const;
  void add_kernels(const std::shared_ptr<const protocol::ParsedProgram>& parsed);
  KernelState* find_kernel(std::string_view name) const;
  std::shared_ptr<const protocol::ParsedProgram> parse_again(std::vector<std::string> names);
  void instantiate(std::string_view name);
  void share_function_pointers();

  DeviceState& device_;
  const std::shared_ptr<cache::Store> store_;
  const Engine engine_;
  const CodeChoices choices_;
  const Compiler compiler_;
  const protocol::ParseRequest request_;
  std::shared_ptr<const protocol::ParsedProgram> first_;
  protocol::Files files_;  // as the first parse saw them
  std::string notes_;
  OptimizationLevel optimization_;
  std::atomic<bool> has_large_variable_ = false;

  LongMutex mutex_;
  Variables variables_;
  std::map<std::string, References> referents_;  // by variable
  std::vector<std::string> names_;               // of all the instances that were asked for
  std::set<std::string> pointer_targets_;        // of all parses
  std::deque<KernelState> kernels_;
  std::map<std::string, KernelState*> by_symbol_;
  std::map<std::string, KernelState*> by_expression_;
  std::multimap<std::string, KernelState*> by_name_;
  std::map<const protocol::ParsedProgram*, std::shared_ptr<backend::VendorProgram>> vendor_;
};

}  // namespace lanewise::core
