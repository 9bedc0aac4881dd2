// lanewise-compiler: the process that holds Clang and LLVM, so that their crashes are not the
// user's. It is also our nvcc.

#include <typeinfo>

#include "cpu/generate.h"
#include "cuda/generate.h"
#include "frontend/parse.h"
#include "frontend/stored_unit.h"
#include "fusion/analyze.h"
#include "fusion/plan_fusion.h"
#include "nvcc/driver.h"
#include "protocol/wire.h"
#include "server/serve.h"

namespace {

using namespace lanewise;

template <class Request>
compiler::Handlers::value_type handler(typename Request::Reply (*stage)(const Request&)) {
  return {typeid(Request).name(), [stage](std::string_view bytes) {
            return protocol::encode(stage(protocol::decode<Request>(bytes)));
          }};
}

}  // namespace

int main(int count, char** words) {
  if (count > 1 && std::string_view(words[1]) == "nvcc")
    return nvcc::run({words + 2, words + count});
  compiler::serve({handler(frontend::parse), handler(frontend::link_units), handler(cpu::generate),
                   handler(cuda::generate), handler(fusion::analyze_graph),
                   handler(fusion::plan_fusion), handler(fusion::analyze_work)});
}
