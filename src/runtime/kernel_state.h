#pragma once

#include <atomic>
#include <deque>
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
              const protocol::KernelInfo& info);

  DeviceState& device() const { return device_; }
  const Signature& signature() const { return info_.signature; }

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
  std::mutex compiling_;
  std::deque<Entry> entries_;
  std::atomic<const Entry*> newest_ = nullptr;
};

}  // namespace lanewise::runtime
