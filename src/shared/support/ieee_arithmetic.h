#pragma once

#include <xmmintrin.h>

#include <cfenv>
#include <optional>

namespace lanewise {

// While it lives, this thread rounds to nearest, keeps denormals and traps nothing, whatever the
// host has set. The arithmetic belongs in a function that is not inlined, or it may be moved out.
class IeeeArithmetic {
 public:
  IeeeArithmetic() {
    if ((_mm_getcsr() & ~_MM_EXCEPT_MASK) == _MM_MASK_MASK) return;
    std::fegetenv(&hosts_.emplace());
    std::fesetenv(FE_DFL_ENV);
  }
  ~IeeeArithmetic() {
    if (hosts_) std::fesetenv(&*hosts_);
  }
  IeeeArithmetic(const IeeeArithmetic&) = delete;
  IeeeArithmetic& operator=(const IeeeArithmetic&) = delete;

 private:
  std::optional<std::fenv_t> hosts_;
};

}  // namespace lanewise
