// Kernels' declarations are in the prelude. A source that is compiled at run time gets the host's
// only if its host code is parsed: see lanewise/host_runtime.h.
#pragma once

#ifdef __LW_JIT
#include <float.h>
#include <limits.h>
#include <stddef.h>
#include <stdint.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>

struct cudaDeviceProp;
#else
#include <lanewise/runtime/api.h>
#include <limits.h>
#include <stdlib.h>
#endif
