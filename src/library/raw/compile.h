#pragma once

#include "lanewise/export.h"
#include "protocol/parse.h"

namespace lanewise::raw {

// Compiles a source as a program runs, through the cache. The result's `embedded` is for a Module
// on any device. Throws a UsageError for a bad option, and a CompileError for a bad source.
LANEWISE_API protocol::ParsedProgram compile_source(protocol::ParseRequest request);

}  // namespace lanewise::raw
