#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string>

#include "abi/nested/gpu.h"
#include "protocol/family.h"

namespace lanewise::cuda {

class Context;

// Where one GPU tells the host that it has refused a nested launch.
class NestedFailures {
 public:
  // Learns the names of a kernel and its children. The context is current.
  abi::Mailbox* open(Context& context, const std::string& kernel, const protocol::Family& family);

  // Throws a DeviceError if there has been a failure since the last call.
  void report() {
    const abi::Mailbox* mailbox = mailbox_;
    if (mailbox && __atomic_load_n(&mailbox->is_full, __ATOMIC_ACQUIRE)) empty();
  }

 private:
  void empty();

  std::atomic<abi::Mailbox*> mailbox_ = nullptr;
  std::mutex mutex_;
  std::map<std::uint32_t, std::string> names_;
};

}  // namespace lanewise::cuda
