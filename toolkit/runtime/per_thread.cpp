#include "runtime/per_thread.h"

__LW_CALLS_WITH_STREAMS(LANEWISE_PER_THREAD)
