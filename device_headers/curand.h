// cuRAND's host API. A source that is compiled at run time gets only the types that kernels use,
// which spares it the slower parse for absent libraries.
#pragma once

typedef unsigned curandDirectionVectors32_t[32];
typedef unsigned long long curandDirectionVectors64_t[64];
typedef struct curandDiscreteDistribution_st {
  double lambda;
}* curandDiscreteDistribution_t;

#ifndef __LW_JIT
#include <lanewise/random/host_api.h>
#endif
