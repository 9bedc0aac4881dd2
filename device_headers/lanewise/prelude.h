// The start of a source that is compiled at run time. The build precompiles it once for each C++
// standard, so nothing here may depend on an option or on the target.

#undef __CUDA_ARCH__  // each compile defines its own

#define __LW_JIT
#include <lanewise/builtins.h>
