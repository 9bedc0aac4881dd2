#pragma once

#include <map>
#include <mutex>

#include "backend/nested_limits.h"
#include "cpu/code/cpu_code.h"
#include "support/long_mutex.h"

namespace lanewise::cpu {

// The code of a kernel's descendants, each compiled when it is first launched with a block shape.
// A child whose block size depends on data soon gets a few padded shapes in place of many.
class Children {
 public:
  struct Loaded {
    std::unique_ptr<backend::Code> owned;
    Dim3 block;
    bool is_padded;
    std::size_t argument_bytes;
    std::vector<std::size_t> variable_offsets;  // in the arguments of the host's launch

    const CpuCode& code() const { return static_cast<const CpuCode&>(*owned); }
  };

  Children(backend::Backend& backend, backend::Lineage lineage)
      : backend_(backend), lineage_(std::move(lineage)) {}

  nested::Layout layout() const { return {limits_, lineage_.family.most_argument_bytes()}; }
  const std::string& name_of(std::uint32_t kernel) const { return find(kernel).name; }
  const Loaded& load(std::uint32_t kernel, Dim3 block);

 private:
  const protocol::Child& find(std::uint32_t kernel) const;

  backend::Backend& backend_;
  const backend::Lineage lineage_;
  const nested::Limits limits_ = nested::Limits::from_environment();
  LongMutex mutex_;
  // By kernel, and then by block and whether it is padded.
  std::map<std::uint32_t, std::map<std::array<std::int64_t, 4>, Loaded>> loaded_;
};

}  // namespace lanewise::cpu
