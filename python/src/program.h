#pragma once

#include "owners.h"

namespace lanewise::python {

// Python's Program. On the CPU the host is among its owners if it is checked, so that a bug is
// raised by the call that has it, and once one of its variables has been handed to NumPy.
struct ProgramWithOwners : Program {
  std::shared_ptr<Owners> owners;
  bool is_checked = false;
};

// Python's Kernel.
struct KernelWithOwners : Kernel {
  std::shared_ptr<const Owners> owners;  // its program's
  bool is_checked = false;
};

}  // namespace lanewise::python
