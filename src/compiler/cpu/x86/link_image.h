#pragma once

#include <string_view>

#include "protocol/cpu.h"

namespace lanewise::cpu {

// Links an object file into one flat image that runs at any page-aligned address.
protocol::CpuImage link_image(std::string_view object, std::string_view entry_symbol);

}  // namespace lanewise::cpu
