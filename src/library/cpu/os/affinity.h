#pragma once

#include <bitset>

namespace lanewise::cpu {

using Cores = std::bitset<8192>;

// Those that the process may run on, even if OpenMP has bound its main thread to one of them.
Cores usable_cores();
// Those of the process that started this one.
Cores parents_cores();

// Lets this thread run on just these.
void run_on(const Cores& cores);

// Undoes what binds this thread while it lives, as GNU's OpenMP does under OMP_PROC_BIND.
class KeptAffinity {
 public:
  KeptAffinity();
  ~KeptAffinity();

 private:
  Cores before_;
};

}  // namespace lanewise::cpu
