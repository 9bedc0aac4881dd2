// NVTX's marks and ranges. They do nothing, as NVIDIA's do where no profiler listens.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define NVTX_VERSION 3
#define NVTX_NO_PUSH_POP_TRACKING (-2)
#define NVTX_EVENT_ATTRIB_STRUCT_SIZE ((uint16_t)sizeof(nvtxEventAttributes_t))

typedef uint64_t nvtxRangeId_t;
typedef struct nvtxDomainRegistration_st* nvtxDomainHandle_t;
typedef struct nvtxStringRegistration_st* nvtxStringHandle_t;

enum { NVTX_COLOR_UNKNOWN, NVTX_COLOR_ARGB };
enum {
  NVTX_MESSAGE_UNKNOWN,
  NVTX_MESSAGE_TYPE_ASCII,
  NVTX_MESSAGE_TYPE_UNICODE,
  NVTX_MESSAGE_TYPE_REGISTERED
};
enum {
  NVTX_PAYLOAD_UNKNOWN,
  NVTX_PAYLOAD_TYPE_UNSIGNED_INT64,
  NVTX_PAYLOAD_TYPE_INT64,
  NVTX_PAYLOAD_TYPE_DOUBLE
};

typedef struct {
  uint16_t version, size;
  uint32_t category;
  int32_t colorType;
  uint32_t color;
  int32_t payloadType, reserved0;
  union {
    uint64_t ullValue;
    int64_t llValue;
    double dValue;
  } payload;
  int32_t messageType;
  union {
    const char* ascii;
    const wchar_t* unicode;
    nvtxStringHandle_t registered;
  } message;
} nvtxEventAttributes_t;

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"

#define __LW_NVTX_NEST(declaration) \
  static inline int declaration { return NVTX_NO_PUSH_POP_TRACKING; }
__LW_NVTX_NEST(nvtxRangePushA(const char* text))
__LW_NVTX_NEST(nvtxRangePushEx(const nvtxEventAttributes_t* event))
__LW_NVTX_NEST(nvtxRangePop(void))
__LW_NVTX_NEST(nvtxDomainRangePushEx(nvtxDomainHandle_t domain, const nvtxEventAttributes_t* event))
__LW_NVTX_NEST(nvtxDomainRangePop(nvtxDomainHandle_t domain))
#undef __LW_NVTX_NEST

static inline void nvtxMarkA(const char* text) {}
static inline void nvtxMarkEx(const nvtxEventAttributes_t* event) {}
static inline nvtxRangeId_t nvtxRangeStartA(const char* text) { return 0; }
static inline nvtxRangeId_t nvtxRangeStartEx(const nvtxEventAttributes_t* event) { return 0; }
static inline void nvtxRangeEnd(nvtxRangeId_t range) {}
static inline nvtxDomainHandle_t nvtxDomainCreateA(const char* name) { return NULL; }
static inline void nvtxDomainDestroy(nvtxDomainHandle_t domain) {}
static inline void nvtxDomainMarkEx(nvtxDomainHandle_t domain, const nvtxEventAttributes_t* event) {
}
static inline nvtxRangeId_t nvtxDomainRangeStartEx(nvtxDomainHandle_t domain,
                                                   const nvtxEventAttributes_t* event) {
  return 0;
}
static inline void nvtxDomainRangeEnd(nvtxDomainHandle_t domain, nvtxRangeId_t range) {}
static inline nvtxStringHandle_t nvtxDomainRegisterStringA(nvtxDomainHandle_t domain,
                                                           const char* text) {
  return NULL;
}
static inline void nvtxInitialize(const void* reserved) {}
static inline void nvtxNameCategoryA(uint32_t category, const char* name) {}
static inline void nvtxNameOsThreadA(uint32_t thread, const char* name) {}

#pragma GCC diagnostic pop

#define nvtxMark nvtxMarkA
#define nvtxDomainCreate nvtxDomainCreateA
#define nvtxNameCategory nvtxNameCategoryA
#define nvtxNameOsThread nvtxNameOsThreadA
#define nvtxRangePush nvtxRangePushA
#define nvtxRangeStart nvtxRangeStartA
