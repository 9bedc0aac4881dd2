// cuFFT is for the host. Kernels rely on its header only for the types of the data.
#pragma once

#include <cuComplex.h>

using cufftHandle = int;
using cufftReal = float;
using cufftDoubleReal = double;
using cufftComplex = cuComplex;
using cufftDoubleComplex = cuDoubleComplex;
