// Kernels' declarations are in the prelude, and the host's in lanewise/host_runtime.h.
#pragma once

#include <float.h>
#include <limits.h>
#include <stddef.h>
#include <stdint.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>

struct cudaDeviceProp;
