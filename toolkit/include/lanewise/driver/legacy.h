// What CUDA has deprecated, but still declares. See api.h.
#pragma once

#define CU_PARAM_TR_DEFAULT (-1)
#define CU_TRSA_OVERRIDE_FORMAT 1
#define CUDA_ARRAY3D_2DARRAY CUDA_ARRAY3D_LAYERED

typedef struct CUtexref_st* CUtexref;
typedef struct CUsurfref_st* CUsurfref;
typedef enum CUoutput_mode_enum { CU_OUT_KEY_VALUE_PAIR, CU_OUT_CSV } CUoutput_mode;
typedef enum CUsharedconfig_enum {
  CU_SHARED_MEM_CONFIG_DEFAULT_BANK_SIZE,
  CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE,
  CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE
} CUsharedconfig;

CUresult cuCtxAttach(CUcontext* context, unsigned flags);
CUresult cuCtxDetach(CUcontext context);
CUresult cuCtxGetSharedMemConfig(CUsharedconfig* banks);
CUresult cuCtxSetSharedMemConfig(CUsharedconfig banks);
CUresult cuFuncSetSharedMemConfig(CUfunction function, CUsharedconfig banks);
CUresult cuProfilerInitialize(const char* settings, const char* output, CUoutput_mode mode);

// A launch that is put together call by call.
CUresult cuFuncSetBlockShape(CUfunction function, int x, int y, int z);
CUresult cuFuncSetSharedSize(CUfunction function, unsigned bytes);
CUresult cuParamSetSize(CUfunction function, unsigned bytes);
CUresult cuParamSeti(CUfunction function, int offset, unsigned value);
CUresult cuParamSetf(CUfunction function, int offset, float value);
CUresult cuParamSetv(CUfunction function, int offset, void* value, unsigned bytes);
CUresult cuLaunch(CUfunction function);
__LW_AND_ASYNC(cuLaunchGrid, CUfunction function, int x, int y)

// Since CUDA 12, device code cannot declare a reference to a texture or a surface. So no module has
// one, and the rest are not supported.
CUresult cuModuleGetTexRef(CUtexref* texture, CUmodule module, const char* name);
CUresult cuModuleGetSurfRef(CUsurfref* surface, CUmodule module, const char* name);
CUresult cuParamSetTexRef(CUfunction function, int unit, CUtexref texture);
CUresult cuTexRefCreate(CUtexref* texture);
CUresult cuTexRefDestroy(CUtexref texture);
CUresult cuTexRefSetArray(CUtexref texture, CUarray array, unsigned flags);
CUresult cuTexRefSetAddress(size_t* offset, CUtexref texture, CUdeviceptr address, size_t bytes);
CUresult cuTexRefSetAddress2D(CUtexref texture, const CUDA_ARRAY_DESCRIPTOR* shape,
                              CUdeviceptr address, size_t pitch);
CUresult cuTexRefSetFormat(CUtexref texture, CUarray_format format, int channels);
CUresult cuTexRefSetAddressMode(CUtexref texture, int axis, CUaddress_mode mode);
CUresult cuTexRefSetFilterMode(CUtexref texture, CUfilter_mode mode);
CUresult cuTexRefSetFlags(CUtexref texture, unsigned flags);
CUresult cuTexRefGetArray(CUarray* array, CUtexref texture);
CUresult cuTexRefGetAddress(CUdeviceptr* address, CUtexref texture);
CUresult cuTexRefGetFormat(CUarray_format* format, int* channels, CUtexref texture);
CUresult cuTexRefGetAddressMode(CUaddress_mode* mode, CUtexref texture, int axis);
CUresult cuTexRefGetFilterMode(CUfilter_mode* mode, CUtexref texture);
CUresult cuTexRefGetFlags(unsigned* flags, CUtexref texture);
CUresult cuSurfRefSetArray(CUsurfref surface, CUarray array, unsigned flags);
CUresult cuSurfRefGetArray(CUarray* array, CUsurfref surface);
