// The parts of CCCL that the build precompiles, once for each of the commonest targets.
#pragma once

#include <assert.h>
#include <lanewise/cub.h>
#include <thrust/complex.h>

#include <cuda/atomic>
#include <cuda/functional>
#include <cuda/pipeline>
#include <cuda/std/array>
#include <cuda/std/complex>
#include <cuda/std/span>
#include <cuda/std/tuple>
#include <cuda/std/utility>
