// The name that CUDA 12 and earlier had for it.
#include <nvtx3/nvToolsExt.h>
