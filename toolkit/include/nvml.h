// The calls of NVML with which programs describe their device, made of the runtime's.
#pragma once

#include <cuda_runtime_api.h>
#include <stdint.h>
#include <stdio.h>

typedef struct nvmlDevice_st* nvmlDevice_t;  // its number, plus one

typedef enum {
  NVML_SUCCESS = 0,
  NVML_ERROR_INVALID_ARGUMENT = 2,
  NVML_ERROR_NOT_SUPPORTED = 3,
  NVML_ERROR_NOT_FOUND = 6
} nvmlReturn_t;

typedef enum {
  NVML_CLOCK_GRAPHICS,
  NVML_CLOCK_SM,
  NVML_CLOCK_MEM,
  NVML_CLOCK_VIDEO
} nvmlClockType_t;

static inline const char* nvmlErrorString(nvmlReturn_t result) {
  return result == NVML_SUCCESS               ? "success"
         : result == NVML_ERROR_NOT_SUPPORTED ? "not supported"
         : result == NVML_ERROR_NOT_FOUND     ? "no such device"
                                              : "invalid argument";
}

static inline nvmlReturn_t nvmlInit(void) { return NVML_SUCCESS; }
static inline nvmlReturn_t nvmlShutdown(void) { return NVML_SUCCESS; }

static inline nvmlReturn_t nvmlDeviceGetCount(unsigned* count) {
  if (!count) return NVML_ERROR_INVALID_ARGUMENT;
  return cudaGetDeviceCount((int*)count) ? NVML_ERROR_NOT_FOUND : NVML_SUCCESS;
}

static inline nvmlReturn_t nvmlDeviceGetHandleByIndex(unsigned index, nvmlDevice_t* device) {
  unsigned count = 0;
  if (!device || nvmlDeviceGetCount(&count) || index >= count) return NVML_ERROR_INVALID_ARGUMENT;
  *device = (nvmlDevice_t)((uintptr_t)index + 1);
  return NVML_SUCCESS;
}

static inline nvmlReturn_t nvmlDeviceGetHandleByPciBusId(const char* bus, nvmlDevice_t* device) {
  int index = 0;
  if (cudaDeviceGetByPCIBusId(&index, bus)) return NVML_ERROR_NOT_FOUND;
  return nvmlDeviceGetHandleByIndex((unsigned)index, device);
}

static inline nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char* name, unsigned length) {
  struct cudaDeviceProp properties;
  if (!name || cudaGetDeviceProperties(&properties, (int)(uintptr_t)device - 1) ||
      (unsigned)snprintf(name, length, "%s", properties.name) >= length) {
    return NVML_ERROR_INVALID_ARGUMENT;
  }
  return NVML_SUCCESS;
}

static inline nvmlReturn_t nvmlDeviceGetMaxClockInfo(nvmlDevice_t device, nvmlClockType_t clock,
                                                     unsigned* megahertz) {
  int kilohertz = 0;
  if (clock == NVML_CLOCK_VIDEO) return NVML_ERROR_NOT_SUPPORTED;
  if (!megahertz ||
      cudaDeviceGetAttribute(
          &kilohertz, clock == NVML_CLOCK_MEM ? cudaDevAttrMemoryClockRate : cudaDevAttrClockRate,
          (int)(uintptr_t)device - 1)) {
    return NVML_ERROR_INVALID_ARGUMENT;
  }
  *megahertz = (unsigned)kilohertz / 1000;
  return NVML_SUCCESS;
}

// The runtime knows only the peak.
#define nvmlDeviceGetClockInfo nvmlDeviceGetMaxClockInfo
