#include "raw/compile.h"

#include "cache/parse.h"
#include "core/access.h"
#include "core/device_state.h"

namespace lanewise::raw {

protocol::ParsedProgram compile_source(protocol::ParseRequest request) {
  std::error_code no_current_directory;  // harmless until a relative path is needed
  request.directory = std::filesystem::current_path(no_current_directory);
  request.options.emplace_back("-D__CUDACC_RTC__");
  request.wants_embedded = true;
  return cache::parse(*core::Access::state(lanewise::Device::cpu()).cache(), std::move(request));
}

}  // namespace lanewise::raw
