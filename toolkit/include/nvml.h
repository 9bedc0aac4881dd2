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

// The runtime knows nothing of these, and NVML says the same of a GPU that lacks the sensor.
typedef enum { NVML_TEMPERATURE_GPU } nvmlTemperatureSensors_t;
typedef enum {
  NVML_TEMPERATURE_THRESHOLD_SHUTDOWN,
  NVML_TEMPERATURE_THRESHOLD_SLOWDOWN
} nvmlTemperatureThresholds_t;
typedef enum {
  NVML_TOTAL_POWER_SAMPLES,
  NVML_GPU_UTILIZATION_SAMPLES,
  NVML_MEMORY_UTILIZATION_SAMPLES
} nvmlSamplingType_t;
typedef enum { NVML_VALUE_TYPE_DOUBLE, NVML_VALUE_TYPE_UNSIGNED_INT } nvmlValueType_t;
typedef struct {
  unsigned long long timeStamp;
  union {
    double dVal;
    unsigned uiVal;
  } sampleValue;
} nvmlSample_t;

#define nvmlClocksThrottleReasonSwPowerCap 0x4ULL
#define nvmlClocksThrottleReasonSwThermalSlowdown 0x20ULL
#define nvmlClocksThrottleReasonHwThermalSlowdown 0x40ULL
#define nvmlClocksThrottleReasonHwPowerBrakeSlowdown 0x80ULL
#define nvmlClocksThrottleReasonAll 0x1ffULL

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define __LW_NO_SENSOR(name, ...)                                                    \
  static inline nvmlReturn_t nvmlDeviceGet##name(nvmlDevice_t device, __VA_ARGS__) { \
    return NVML_ERROR_NOT_SUPPORTED;                                                 \
  }
__LW_NO_SENSOR(PowerUsage, unsigned* milliwatts)
__LW_NO_SENSOR(PowerManagementLimit, unsigned* milliwatts)
__LW_NO_SENSOR(FanSpeed, unsigned* percent)
__LW_NO_SENSOR(Temperature, nvmlTemperatureSensors_t sensor, unsigned* degrees)
__LW_NO_SENSOR(TemperatureThreshold, nvmlTemperatureThresholds_t which, unsigned* degrees)
__LW_NO_SENSOR(CurrentClocksThrottleReasons, unsigned long long* reasons)
__LW_NO_SENSOR(Samples, nvmlSamplingType_t which, unsigned long long since, nvmlValueType_t* type,
               unsigned* count, nvmlSample_t* samples)
#undef __LW_NO_SENSOR
#pragma GCC diagnostic pop

#define nvmlInit_v2 nvmlInit
#define nvmlDeviceGetHandleByIndex_v2 nvmlDeviceGetHandleByIndex
// The runtime knows only the peak.
#define nvmlDeviceGetClockInfo nvmlDeviceGetMaxClockInfo
