#pragma once

namespace lanewise::observe {

// Whether the process runs under `lanewise profile`. It then measures all its work, and reports
// when it ends.
bool is_profiling();
// For a whole program, once it has its devices.
void start_profile();

}  // namespace lanewise::observe
