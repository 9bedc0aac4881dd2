// NVRTC, for C and C++. What it calls PTX or a cubin is Lanewise's own text: see
// docs/reference/driver.md.
#pragma once

#include <stdlib.h>

#define __NVRTC_H__

// Numbered from one.
// clang-format off
#define __LW_NVRTC_ERRORS(X) \
  X(OUT_OF_MEMORY) X(PROGRAM_CREATION_FAILURE) X(INVALID_INPUT) X(INVALID_PROGRAM) \
  X(INVALID_OPTION) X(COMPILATION) X(BUILTIN_OPERATION_FAILURE) \
  X(NO_NAME_EXPRESSIONS_AFTER_COMPILATION) X(NO_LOWERED_NAMES_BEFORE_COMPILATION) \
  X(NAME_EXPRESSION_NOT_VALID) X(INTERNAL_ERROR)
// clang-format on

#define __LW_ERROR(name) , NVRTC_ERROR_##name
typedef enum { NVRTC_SUCCESS __LW_NVRTC_ERRORS(__LW_ERROR) } nvrtcResult;
#undef __LW_ERROR

typedef struct _nvrtcProgram* nvrtcProgram;

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)
const char* nvrtcGetErrorString(nvrtcResult result);
nvrtcResult nvrtcVersion(int* major, int* minor);
nvrtcResult nvrtcGetNumSupportedArchs(int* count);
nvrtcResult nvrtcGetSupportedArchs(int* capabilities);

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char* name,
                               int header_count, const char* const* headers,
                               const char* const* header_names);
nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program);
nvrtcResult nvrtcAddNameExpression(nvrtcProgram program, const char* expression);
nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char* const* options);

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, size_t* bytes);
nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char* log);
nvrtcResult nvrtcGetPTXSize(nvrtcProgram program, size_t* bytes);
nvrtcResult nvrtcGetPTX(nvrtcProgram program, char* code);
nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t* bytes);
nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* code);
nvrtcResult nvrtcGetLoweredName(nvrtcProgram program, const char* expression, const char** symbol);
#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#if NVRTC_GET_TYPE_NAME
#include <cxxabi.h>

#include <string>
#include <typeinfo>

inline nvrtcResult nvrtcGetTypeName(const std::type_info& type, std::string* name) {
  char* spelled = abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr);
  if (!spelled) return NVRTC_ERROR_INTERNAL_ERROR;
  *name = spelled;
  free(spelled);
  return NVRTC_SUCCESS;
}

// A pointer keeps the type's qualifiers, which typeid would drop.
template <class T>
nvrtcResult nvrtcGetTypeName(std::string* name) {
  const nvrtcResult result = nvrtcGetTypeName(typeid(T*), name);
  if (result == NVRTC_SUCCESS) name->erase(name->rfind('*'), 1);
  return result;
}
#endif
