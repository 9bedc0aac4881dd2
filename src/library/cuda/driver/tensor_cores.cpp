#include "cuda/driver/tensor_cores.h"

namespace lanewise::cuda {
namespace {

bool has_product(std::string_view code) {
  for (const char* instruction : {"mma.sync", "mma.sp", "mma_async", "tcgen05.mma"}) {
    if (code.find(instruction) != code.npos) return true;
  }
  return false;
}

// From a definition's directive up to the next one's.
std::string_view definition_at(std::string_view ptx, std::size_t start) {
  const std::size_t end = std::min(ptx.find(".entry ", start + 1), ptx.find(".func ", start + 1));
  return ptx.substr(start, end - start);
}

}  // namespace

bool uses_tensor_cores(std::string_view ptx, const std::string& entry) {
  const std::size_t start = ptx.find(".entry " + entry + "(");
  if (start == ptx.npos) return false;
  const std::string_view kernel = definition_at(ptx, start);
  if (has_product(kernel)) return true;
  if (kernel.find("\tcall") == kernel.npos) return false;
  for (std::size_t at = ptx.find(".func "); at != ptx.npos; at = ptx.find(".func ", at + 1)) {
    if (has_product(definition_at(ptx, at))) return true;
  }
  return false;
}

}  // namespace lanewise::cuda
