#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "lanewise/dim3.h"

namespace lanewise::cli {

using Json = nlohmann::ordered_json;

// It ends with a newline. A path in a reason need not be UTF-8.
inline std::string to_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

inline Json to_json(Dim3 extent) { return {extent.x, extent.y, extent.z}; }

}  // namespace lanewise::cli
