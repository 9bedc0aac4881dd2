#include "cpu/matmul/openblas.h"

#include "client/compiler_process.h"
#include "cpu/os/affinity.h"
#include "support/long_mutex.h"
#include "support/shared_library.h"

namespace lanewise::cpu {
namespace {

// This build of it has a prefix on its names, and so shares nothing with a program's own BLAS.
const SharedLibrary* load() {
  const KeptAffinity affinity;
  auto library =
      std::make_unique<SharedLibrary>(protocol::private_folder() / "libscipy_openblas.so");
  void (*const set_threads)(int) = (*library)["scipy_openblas_set_num_threads"];
  set_threads(1);
  return library.release();
}

}  // namespace

void* find_in_openblas(const std::string& name) {
  static Lazy<const SharedLibrary> library;
  return library.get(load)[("scipy_" + name).c_str()].address;
}

}  // namespace lanewise::cpu
