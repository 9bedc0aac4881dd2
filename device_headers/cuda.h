#pragma once

#include <lanewise/driver/handles.h>
#include <stdint.h>
#include <stdlib.h>

#ifndef __LW_JIT
#include <lanewise/driver/api.h>
#endif

#define CUDA_VERSION 13000
#define CUDAAPI
#define CUDA_CB
