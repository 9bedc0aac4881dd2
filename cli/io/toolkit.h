#pragma once

#include <filesystem>

#include "io/process.h"

namespace lanewise::cli {

std::filesystem::path toolkit_folder();

// Sets the environment so that `command`, and whatever it builds or imports, finds our toolkit.
void offer_toolkit(const Words& command);

}  // namespace lanewise::cli
