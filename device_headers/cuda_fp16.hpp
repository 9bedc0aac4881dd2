// The toolkit keeps the definitions of its header here.
#pragma once

#include <cuda_fp16.h>
