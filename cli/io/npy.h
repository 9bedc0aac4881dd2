#pragma once

#include <filesystem>

#include "io/array.h"
#include "support/files.h"

namespace lanewise::cli {

// NumPy's .npy files, in every version, byte order and element order. A missing or malformed file
// is a UsageError that names it.

// Reads the header alone, and checks that the file holds as much data as the header promises.
Layout read_npy_layout(const std::filesystem::path& path);

Array read_npy(const std::filesystem::path& path);

void write_npy(PendingFile& file, const Array& array);

}  // namespace lanewise::cli
