#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "cuda/run/context.h"
#include "lanewise/cache.h"

namespace lanewise::cuda {

struct Cubin {
  std::string bytes;
  GpuResources resources;
};

// Turns PTX into machine code for one kind of GPU.
class Assembler {
 public:
  virtual ~Assembler() = default;

  // CUDA's major version. Drivers of an earlier one may refuse the cubins.
  virtual int release() const = 0;
  // Throws a CompileError with the assembler's log. The resources are those of `entry`.
  virtual Cubin assemble(const std::string& ptx, const std::string& entry) = 0;
};

std::unique_ptr<Assembler> driver_assembler(Context& context, int compute_capability);
// Needs no GPU and no driver. Null if nvJitLink is not installed.
std::unique_ptr<Assembler> toolkit_assembler(int compute_capability);

// What a verbose log says of its functions: the largest of each figure.
GpuResources read_resources(std::string_view log);

}  // namespace lanewise::cuda
