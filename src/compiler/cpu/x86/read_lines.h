#pragma once

#include "protocol/cpu.h"

namespace lanewise::cpu {

// From an ELF object with DWARF, whose code lies at `code_offset` in its image.
protocol::ImageLines read_lines(std::string_view object, std::uint64_t code_offset);

}  // namespace lanewise::cpu
