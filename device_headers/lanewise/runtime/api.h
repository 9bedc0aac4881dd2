// The host's side of CUDA's runtime API, for C and C++. toolkit/runtime defines it.
#pragma once

// Programs test these to learn whether the API is there.
#define __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_API_H__
#define __DRIVER_TYPES_H__
#define CUDART_VERSION 13000
#define __CUDART_API_VERSION CUDART_VERSION
#define CUDART_CB
#define CUDARTAPI

#ifdef __cplusplus
#define __LW_OR(value) = value
extern "C++" {
#else
#define __LW_OR(value)
#endif

// clang-format off
#include <lanewise/vector_types.h>
#include <lanewise/driver/uuid.h>
#include <lanewise/runtime/handles.h>
#include <lanewise/runtime/default_stream.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)
#include <lanewise/runtime/devices.h>
#include <lanewise/runtime/memory.h>
#include <lanewise/runtime/streams.h>
#include <lanewise/runtime/arrays.h>
#include <lanewise/runtime/graphs.h>
#pragma GCC visibility pop
// clang-format on

#ifdef __cplusplus
}
#ifndef __LW_PLAIN_API
#include <lanewise/runtime/overloads.h>
#ifndef __LW_JIT
#include <lanewise/runtime/references.h>
#endif
#endif
}
#endif
