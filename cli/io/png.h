#pragma once

#include "io/array.h"
#include "support/files.h"

namespace lanewise::cli {

// True for uint8 of shape [height, width] (grey) or [height, width, 3 or 4] (RGB or RGBA).
bool is_picture(const Layout& layout);

void write_png(PendingFile& file, const Array& picture);

}  // namespace lanewise::cli
