#pragma once

// Numbers as explanations print them.

#include <string>

#include "lanewise/dim3.h"

namespace lanewise {

// To three digits, such as "1.25 MB" and "1.25 million".
std::string format_bytes(double bytes);
std::string format_count(double count);

// Such as "16x16".
std::string format_extent(Dim3 extent);

}  // namespace lanewise
