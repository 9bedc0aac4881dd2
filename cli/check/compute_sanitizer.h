#pragma once

#include "commands/commands.h"
#include "io/process.h"

namespace lanewise::cli {

// `lanewise check` with the options of NVIDIA's tool, for the toolkit's bin/compute-sanitizer.
Status compute_sanitizer(Words words);

}  // namespace lanewise::cli
