// cuRAND's host API, for C and C++. toolkit/rand defines it.
#pragma once

#include <cuda_runtime.h>
#include <library_types.h>

// Programs test this to learn whether the API is there.
#define CURAND_H_
#define CURANDAPI
#define CURAND_VER_MAJOR 10
#define CURAND_VER_MINOR 0
#define CURAND_VER_PATCH 0
#define CURAND_VERSION 10000

typedef enum curandStatus {
  CURAND_STATUS_SUCCESS,
  CURAND_STATUS_VERSION_MISMATCH = 100,
  CURAND_STATUS_NOT_INITIALIZED,
  CURAND_STATUS_ALLOCATION_FAILED,
  CURAND_STATUS_TYPE_ERROR,
  CURAND_STATUS_OUT_OF_RANGE,
  CURAND_STATUS_LENGTH_NOT_MULTIPLE,
  CURAND_STATUS_DOUBLE_PRECISION_REQUIRED,
  CURAND_STATUS_LAUNCH_FAILURE = 201,
  CURAND_STATUS_PREEXISTING_FAILURE,
  CURAND_STATUS_INITIALIZATION_FAILED,
  CURAND_STATUS_ARCH_MISMATCH,
  CURAND_STATUS_INTERNAL_ERROR = 999
} curandStatus_t;
typedef enum curandRngType {
  CURAND_RNG_TEST,
  CURAND_RNG_PSEUDO_DEFAULT = 100,
  CURAND_RNG_PSEUDO_XORWOW,
  CURAND_RNG_PSEUDO_MRG32K3A = 121,
  CURAND_RNG_PSEUDO_MTGP32 = 141,
  CURAND_RNG_PSEUDO_MT19937,
  CURAND_RNG_PSEUDO_PHILOX4_32_10 = 161,
  CURAND_RNG_QUASI_DEFAULT = 200,
  CURAND_RNG_QUASI_SOBOL32,
  CURAND_RNG_QUASI_SCRAMBLED_SOBOL32,
  CURAND_RNG_QUASI_SOBOL64,
  CURAND_RNG_QUASI_SCRAMBLED_SOBOL64
} curandRngType_t;
typedef enum curandOrdering {
  CURAND_ORDERING_PSEUDO_BEST = 100,
  CURAND_ORDERING_PSEUDO_DEFAULT,
  CURAND_ORDERING_PSEUDO_SEEDED,
  CURAND_ORDERING_PSEUDO_LEGACY,
  CURAND_ORDERING_PSEUDO_DYNAMIC,
  CURAND_ORDERING_QUASI_DEFAULT = 201
} curandOrdering_t;
typedef enum curandDirectionVectorSet {
  CURAND_DIRECTION_VECTORS_32_JOEKUO6 = 101,
  CURAND_SCRAMBLED_DIRECTION_VECTORS_32_JOEKUO6,
  CURAND_DIRECTION_VECTORS_64_JOEKUO6,
  CURAND_SCRAMBLED_DIRECTION_VECTORS_64_JOEKUO6
} curandDirectionVectorSet_t;

typedef struct curandGenerator_st* curandGenerator_t;

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)
curandStatus_t curandCreateGenerator(curandGenerator_t* generator, curandRngType_t type);
curandStatus_t curandCreateGeneratorHost(curandGenerator_t* generator, curandRngType_t type);
curandStatus_t curandDestroyGenerator(curandGenerator_t generator);
curandStatus_t curandGetVersion(int* version);
curandStatus_t curandGetProperty(libraryPropertyType part, int* value);

#define __LW_OF_GENERATOR(name, ...) \
  curandStatus_t curand##name(curandGenerator_t generator, __VA_ARGS__);
__LW_OF_GENERATOR(SetStream, cudaStream_t stream)
__LW_OF_GENERATOR(SetPseudoRandomGeneratorSeed, unsigned long long seed)
__LW_OF_GENERATOR(SetGeneratorOffset, unsigned long long offset)
__LW_OF_GENERATOR(SetGeneratorOrdering, curandOrdering_t order)
__LW_OF_GENERATOR(SetQuasiRandomGeneratorDimensions, unsigned dimensions)
__LW_OF_GENERATOR(Generate, unsigned* out, size_t count)
__LW_OF_GENERATOR(GenerateLongLong, unsigned long long* out, size_t count)
__LW_OF_GENERATOR(GenerateUniform, float* out, size_t count)
__LW_OF_GENERATOR(GenerateUniformDouble, double* out, size_t count)
__LW_OF_GENERATOR(GenerateNormal, float* out, size_t count, float mean, float deviation)
__LW_OF_GENERATOR(GenerateNormalDouble, double* out, size_t count, double mean, double deviation)
__LW_OF_GENERATOR(GenerateLogNormal, float* out, size_t count, float mean, float deviation)
__LW_OF_GENERATOR(GenerateLogNormalDouble, double* out, size_t count, double mean, double deviation)
__LW_OF_GENERATOR(GeneratePoisson, unsigned* out, size_t count, double lambda)
curandStatus_t curandGenerateSeeds(curandGenerator_t generator);

curandStatus_t curandCreatePoissonDistribution(double lambda, curandDiscreteDistribution_t* made);
curandStatus_t curandDestroyDistribution(curandDiscreteDistribution_t distribution);
curandStatus_t curandGetDirectionVectors32(curandDirectionVectors32_t* vectors[],
                                           curandDirectionVectorSet_t set);
curandStatus_t curandGetDirectionVectors64(curandDirectionVectors64_t* vectors[],
                                           curandDirectionVectorSet_t set);
curandStatus_t curandGetScrambleConstants32(unsigned** constants);
curandStatus_t curandGetScrambleConstants64(unsigned long long** constants);
#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
