#pragma once

namespace lanewise {

// As std::atexit, but if the main thread ends the process, `action` comes before every handler and
// static destructor. A thread in NVIDIA's assembler needs that, since the assembler registers its
// own whenever it is first used. `action` may be called twice.
void call_before_exit(void (*action)());

}  // namespace lanewise
