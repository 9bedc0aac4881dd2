#pragma once

// The device code of one source, as an object file keeps it: Clang's bitcode, before any pass of
// ours, with what the syntax tree told as JSON in its metadata. This is stored data, so keys may be
// added but none may change its meaning. The same goes for the functions named __lanewise_*.

#include "frontend/translation_unit.h"

namespace lanewise::frontend {

std::string store_unit(TranslationUnit& unit, const CodeOptions& options, const std::string& path,
                       const std::string& directory);

// Where the units' options differ, the program gets the more exact arithmetic.
protocol::ParsedProgram link_units(const protocol::LinkRequest& request);

}  // namespace lanewise::frontend
