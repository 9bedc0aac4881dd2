#pragma once

#include "frontend/evaluate.h"

namespace lanewise::test {

class HostCodeTest : public EvaluatingTest {
 protected:
  static std::vector<std::string> names_in(const Program& program) {
    std::vector<std::string> names;
    for (const Signature& kernel : program.kernels()) names.push_back(kernel.name);
    return names;
  }

  // The kernels of a source that can launch `template <class T> k(T*)`.
  static std::vector<std::string> kernels_of(std::string_view source) {
    return names_in(compile(fmt::format(
        "#include <type_traits>\ntemplate <class T> __global__ void k(T*) {{}}\n{}", source)));
  }
};

}  // namespace lanewise::test
