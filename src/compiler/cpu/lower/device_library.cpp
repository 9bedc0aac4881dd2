#include "cpu/lower/device_library.h"

#include "support/embed_file.h"

LANEWISE_EMBED_FILE(lanewise_math, LANEWISE_BITCODE);

namespace lanewise::cpu {

std::string_view library_bitcode() { return {lanewise_math_begin, lanewise_math_end}; }

}  // namespace lanewise::cpu
