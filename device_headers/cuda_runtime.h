// Kernels' declarations are in the prelude. The bodies of host functions are skipped, so of the
// runtime API only the types that appear in their signatures are needed.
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
