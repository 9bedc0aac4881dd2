#pragma once

// The whole public API.

#include "lanewise/argument.h"
#include "lanewise/buffer.h"
#include "lanewise/cache.h"
#include "lanewise/device.h"
#include "lanewise/dim3.h"
#include "lanewise/error.h"
#include "lanewise/graph.h"
#include "lanewise/kernel.h"
#include "lanewise/matmul.h"
#include "lanewise/metrics.h"
#include "lanewise/operation.h"
#include "lanewise/options.h"
#include "lanewise/plan.h"
#include "lanewise/program.h"
#include "lanewise/properties.h"
#include "lanewise/signature.h"
#include "lanewise/stream.h"
#include "lanewise/texture.h"
#include "lanewise/tune.h"
#include "lanewise/version.h"
