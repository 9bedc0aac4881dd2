#pragma once

#include <string_view>

#include "lanewise/export.h"

namespace lanewise {

/// The library's version, as "major.minor.patch".
LANEWISE_API std::string_view version();

}  // namespace lanewise
