#pragma once

#include <nlohmann/json.hpp>

#include "lanewise/error.h"
#include "support/files.h"

namespace lanewise {

// To the `lanewise` command that runs this program, as a line of the file that it reads.
inline void send_message(const std::string& file, const nlohmann::json& message) try {
  append_text(file, message.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n');
} catch (const UsageError&) {  // NOLINT(bugprone-empty-catch): the command has ended before us
}

}  // namespace lanewise
