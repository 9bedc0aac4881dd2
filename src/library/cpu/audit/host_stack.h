#pragma once

#include <string>
#include <vector>

namespace lanewise::cpu::audit {

// Where a thread of the host was: return addresses, innermost first.
struct HostStack {
  static HostStack here();
  // In a signal handler, from the instruction that faulted.
  static HostStack of_fault(const void* instruction);

  // The same for equal stacks, in this process.
  std::string key() const;
  // Whether our libraries made the access, themselves or through the C library.
  bool starts_in_lanewise() const;

  struct Frame {
    std::string file;
    std::uintptr_t address;
  };
  // Less those in our libraries, and in Python's interpreter if its own calls are known.
  std::vector<Frame> frames() const;

  std::vector<void*> addresses;
  std::vector<std::string> python;  // as in PythonCaller
};

}  // namespace lanewise::cpu::audit
