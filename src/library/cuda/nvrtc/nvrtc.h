#pragma once

#include <map>
#include <string>

#include "lanewise/cache.h"
#include "protocol/parse.h"

namespace lanewise::cuda {

struct NvrtcOutput {
  std::string ptx;
  std::string cubin;
  std::map<std::string, std::string> symbols_by_expression;
  std::string notes;
  GpuResources resources;
};

// Compiles a request's sources as one translation unit, loading NVRTC on first use. Needs no GPU.
NvrtcOutput run_nvrtc(const protocol::ParseRequest& request);

}  // namespace lanewise::cuda
