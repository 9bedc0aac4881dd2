// Adds the types of callbacks to the toolkit's header, whose cuFFT takes none.
#pragma once

#include_next <cufftXt.h>

#define __LW_CALLBACKS(letter, T)                                                     \
  typedef T (*cufftCallbackLoad##letter)(void*, size_t, void*, void*);                \
  typedef void (*cufftCallbackStore##letter)(void*, size_t, T, void*, void*);         \
  typedef T (*cufftJITCallbackLoad##letter)(void*, unsigned long long, void*, void*); \
  typedef void (*cufftJITCallbackStore##letter)(void*, unsigned long long, T, void*, void*);
__LW_CALLBACKS(C, cufftComplex)
__LW_CALLBACKS(Z, cufftDoubleComplex)
__LW_CALLBACKS(R, cufftReal)
__LW_CALLBACKS(D, cufftDoubleReal)
#undef __LW_CALLBACKS
