#include "cuda/driver/tensor_cores.h"

#include "ptx/scan.h"

namespace lanewise::cuda {

bool uses_tensor_cores(std::string_view code, const std::string& entry) {
  struct Contents {
    bool multiplies = false;
    bool calls = false;
  } kernel, functions, others;
  Contents* current = &others;
  ptx::scan(code, [&](const ptx::Outline& statement) {
    const auto declares = [&](std::string_view kind) {
      return statement.opcode == kind || statement.has_token(kind);
    };
    if (declares(".entry")) current = statement.has_token(entry) ? &kernel : &others;
    if (declares(".func")) current = &functions;
    current->multiplies |=
        statement.is("mma") || statement.is("", "mma") || statement.is("wgmma", "mma_async");
    current->calls |= statement.is("call");
  });
  return kernel.multiplies || (kernel.calls && functions.multiplies);
}

}  // namespace lanewise::cuda
