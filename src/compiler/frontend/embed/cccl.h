#pragma once

#include <map>
#include <string>

namespace lanewise::frontend {

// Configures CCCL's headers, given by their names, for Lanewise. Throws InternalError if they are
// of a version in which that fails.
void adapt_cccl(std::map<std::string, std::string>& files);

// The Apache licence asks for this in each file that is changed.
inline constexpr const char* modification_notice = "\n// Lanewise has modified this file.\n";

}  // namespace lanewise::frontend
