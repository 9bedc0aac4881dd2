#pragma once

#include <string>
#include <string_view>

#include "io/array.h"

namespace lanewise::cli {

// The Python dictionary that describes the data of a .npy file.
struct NpyHeader {
  Layout layout;
  bool big_endian = false;
  bool fortran_order = false;
};

// Throws UsageError.
NpyHeader parse_npy_header(std::string_view text);

std::string format_npy_header(const Layout& layout);

}  // namespace lanewise::cli
