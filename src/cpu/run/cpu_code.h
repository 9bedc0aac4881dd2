#pragma once

#include <atomic>

#include "backend/backend.h"
#include "cpu/abi.h"
#include "cpu/run/job.h"
#include "cpu/run/mapping.h"
#include "protocol/cpu.h"

namespace lanewise::cpu {

// A kernel's image, mapped and ready to call.
struct CpuCode : backend::Code {
  CpuCode(const protocol::CpuBinary& binary, const Signature& signature);

  Mapping image;
  abi::Entry entry = nullptr;
  std::size_t scratch_bytes = 0;
  bool prints = false;
  bool may_poll = false;  // perhaps for a flag that the host sets after launching it
  // As measured in the last launch.
  alignas(64) mutable std::atomic<Nanoseconds> work_per_block = unknown_duration;
};

}  // namespace lanewise::cpu
