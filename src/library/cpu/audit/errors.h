#pragma once

// An error of the runtime is the program's own business if it reads it. The rest are reported when
// it ends.

#include "cpu/audit/reports.h"

namespace lanewise::cpu::audit {

// A call of the runtime has returned this error to a caller that ignores its result.
LANEWISE_API void note_dropped_error(std::string error);
// A bug that the runtime returns an error for, perhaps to another thread.
void note_failure(Report report);
// The thread has asked for its last error, or for an error's name.
LANEWISE_API void note_error_read();

// Notes it as such a bug if an address that a call was given is in freed memory.
void check_not_freed(const void* address, const char* title);

}  // namespace lanewise::cpu::audit
