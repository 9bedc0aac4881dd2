// What nvcc and NVRTC let a source use without an #include, beyond the prelude.
#pragma once

#include <cuda_runtime.h>
#include <initializer_list>

// The whole of <utility> is slow to parse.
#include <__utility/forward.h>
#include <__utility/move.h>
