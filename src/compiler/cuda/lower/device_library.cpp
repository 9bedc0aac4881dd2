#include "cuda/lower/device_library.h"

#include "support/embed_file.h"

LANEWISE_EMBED_FILE(lanewise_nested, LANEWISE_BITCODE);

namespace lanewise::cuda {

std::string_view library_bitcode() { return {lanewise_nested_begin, lanewise_nested_end}; }

}  // namespace lanewise::cuda
