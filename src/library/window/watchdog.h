#pragma once

// Knows all windows. Its thread starts the work that they hold when the program makes no more
// calls, because it may be polling memory, or asleep.

#include <memory>

#include "lanewise/export.h"

namespace lanewise::window {

class Window;

void watch(const std::shared_ptr<Window>& window);

// Has the end of the process submit what is held, and stop our threads.
void prepare_for_exit();

// A window has begun, or has ceased, to hold work.
void note_holding(bool is_holding);
int count_holding();

// For what may end a resource that held work uses. Errors are left to the device to report.
LANEWISE_API void release_all() noexcept;
// The same, before kernels are unloaded.
void reset_all() noexcept;

// The process is ending, or is a child that has none of our threads. Nothing is held from then on.
bool has_ended();

}  // namespace lanewise::window
