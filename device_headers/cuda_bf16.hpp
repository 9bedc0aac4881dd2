// The toolkit keeps the definitions of its header here.
#pragma once

#include <cuda_bf16.h>
