#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <mutex>

#include "protocol/parse.h"
#include "protocol/variant.h"
#include "runtime/loaded_variant.h"

namespace lanewise::runtime {

// A kernel and the variants compiled of it so far. Its program owns it.
class KernelState {
 public:
  // `info` is one of `parsed`'s kernels.
  KernelState(ProgramState& program, std::shared_ptr<const protocol::ParsedProgram> parsed,
              const protocol::KernelInfo& info, PlanChoices requested = {});

  DeviceState& device() const { return device_; }
  ProgramState& program() const { return program_; }
  const protocol::ParsedProgram& parsed() const { return *parsed_; }
  const protocol::KernelInfo& info() const { return info_; }
  const Signature& signature() const { return info_.signature; }

  // What the user has fixed of its plans.
  const PlanChoices& requested() const { return requested_; }
  // The same kernel with more choices fixed. It lives as long as this one.
  KernelState& with(const PlanChoices& choices);

  // Takes no lock once the variant exists.
  LoadedVariant& variant(protocol::Specialization facts);

 private:
  struct Entry {
    protocol::Specialization facts;
    std::unique_ptr<LoadedVariant> variant;
    const Entry* older;
  };

  LoadedVariant* find(const protocol::Specialization& facts) const;

  ProgramState& program_;
  DeviceState& device_;
  const std::shared_ptr<const protocol::ParsedProgram> parsed_;
  const protocol::KernelInfo& info_;
  const PlanChoices requested_;
  std::mutex compiling_;
  std::map<std::string, std::unique_ptr<KernelState>> overridden_;
  std::deque<Entry> entries_;
  std::atomic<const Entry*> newest_ = nullptr;
};

}  // namespace lanewise::runtime
