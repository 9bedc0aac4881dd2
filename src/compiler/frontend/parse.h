#pragma once

#include "protocol/parse.h"

namespace lanewise::frontend {

// Compiles CUDA C++ to device-neutral IR. Throws CompileError, with the diagnostics, if it cannot.
protocol::ParsedProgram parse(const protocol::ParseRequest& request);

}  // namespace lanewise::frontend
