#pragma once

#include <stdint.h>
#include <stdlib.h>

#define CUDA_VERSION 13000
