// cuRAND's device API, with the same integer sequences and state sizes.
#pragma once

#include <lanewise/random/mrg32k3a.h>
#include <lanewise/random/philox.h>
#include <lanewise/random/sobol.h>
#include <lanewise/random/xorwow.h>

// After the generators, whose overloads of curand they call.
#include <lanewise/random/distributions.h>
#include <lanewise/random/poisson.h>
