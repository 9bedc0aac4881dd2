// cuRAND's device API: the XORWOW, Philox and Sobol generators, with the same integer sequences and
// state sizes, and the uniform, normal and log-normal distributions.
#pragma once

#include <lanewise/random/philox.h>
#include <lanewise/random/sobol.h>
#include <lanewise/random/xorwow.h>
// After the generators, whose overloads of curand it calls.
#include <lanewise/random/distributions.h>
