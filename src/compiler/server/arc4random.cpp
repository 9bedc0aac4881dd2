// LLVM names its temporary files with this. It is all that the compiler would take from glibc 2.36,
// so with our own, packages that are built on Debian 12 also run on Ubuntu 22.04.

#include <sys/random.h>

#include <cstdint>
#include <cstdlib>

extern "C" std::uint32_t arc4random() noexcept {
  std::uint32_t value = 0;
  if (getentropy(&value, sizeof value) != 0) std::abort();
  return value;
}
