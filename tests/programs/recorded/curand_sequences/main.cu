// cuRAND's sequences through random series of calls, and its device API for MRG32k3a and Poisson.
#include <curand.h>
#include <curand_kernel.h>

#include <cmath>
#include <cstdio>
#include <random>

constexpr size_t most = 300'000;
std::mt19937 randomness(1);
void* memory;

template <class T>
void print_hash(const char* name, int status, size_t count) {
  cudaDeviceSynchronize();
  unsigned hash = 0;
  for (size_t i = 0; status == 0 && i < count * sizeof(T) / 4; ++i) {
    hash = hash * 31 + static_cast<unsigned*>(memory)[i];
  }
  printf(" %s %d %08x", name, status, hash);
}

// The last bits of these depend on the math functions.
template <class T>
void print_ends(const char* name, int status, size_t count) {
  cudaDeviceSynchronize();
  const T* values = static_cast<T*>(memory);
  printf(" %s %d %.2f %.2f", name, status, status ? 0 : values[0], status ? 0 : values[count - 1]);
}

void series(curandRngType_t type, bool is_on_host) {
  curandGenerator_t generator;
  (is_on_host ? curandCreateGeneratorHost : curandCreateGenerator)(&generator, type);
  const bool is_quasi = type >= CURAND_RNG_QUASI_DEFAULT;
  const unsigned dimensions = is_quasi ? (is_on_host ? 20'000 : 3) : 1;
  if (is_quasi) {
    curandSetQuasiRandomGeneratorDimensions(generator, dimensions);
  } else {
    curandSetPseudoRandomGeneratorSeed(generator, randomness() * 1'000'003ull);
  }
  curandSetGeneratorOffset(generator, randomness() % (2 * most));
  printf("%d:", type);
  for (int call = 0; call < 14; ++call) {
    const size_t count = (2 + randomness() % (call % 3 ? most : 9) / dimensions) * dimensions;
    float* floats = static_cast<float*>(memory);
    double* doubles = static_cast<double*>(memory);
    switch (call % 7) {
      case 0:
        print_hash<unsigned>(
            "bits", curandGenerate(generator, static_cast<unsigned*>(memory), count), count);
        break;
      case 1:
        print_hash<double>("double", curandGenerateUniformDouble(generator, doubles, count), count);
        break;
      case 2:
        print_ends<float>("normal", curandGenerateNormal(generator, floats, count / 2 * 2, 1, 2),
                          count / 2 * 2);
        break;
      case 3:
        print_hash<float>("float", curandGenerateUniform(generator, floats, count), count);
        break;
      case 4:
        print_ends<double>("normal", curandGenerateNormalDouble(generator, doubles, count, 1, 2),
                           count);
        break;
      case 5:
        print_ends<float>("log", curandGenerateLogNormal(generator, floats, count / 2 * 2, 0, 0.5),
                          count / 2 * 2);
        break;
      default:
        print_hash<long>(
            "long",
            curandGenerateLongLong(generator, static_cast<unsigned long long*>(memory), count),
            count);
    }
  }
  puts("");
  curandDestroyGenerator(generator);
}

__global__ void draw(unsigned* out) {
  curandStateMRG32k3a_t state;
  curand_init(threadIdx.x * 0x123456789ull, threadIdx.x * 1'000'003ull, threadIdx.x * 77, &state);
  out += threadIdx.x * 6;
  out[0] = curand(&state);
  skipahead_sequence(threadIdx.x, &state);
  out[1] = __float_as_uint(curand_uniform(&state));
  out[2] = __double2loint(curand_uniform_double(&state));
  out[3] = curand_poisson(&state, 5);
  out[4] = curand_poisson(&state, 10'000);
  out[5] = curand_normal(&state) * 10 + 100;
}

__global__ void draw_counts(unsigned* out, curandDiscreteDistribution_t distribution) {
  curandStatePhilox4_32_10_t state;
  curand_init(1, blockIdx.x * blockDim.x + threadIdx.x, 0, &state);
  out[blockIdx.x * blockDim.x + threadIdx.x] = curand_discrete(&state, distribution);
}

// The mean and the variance of Poisson's counts are both lambda.
void print_fit(double lambda, size_t count) {
  cudaDeviceSynchronize();
  double mean = 0, variance = 0;
  for (size_t i = 0; i < count; ++i) {
    const double off = static_cast<unsigned*>(memory)[i] - lambda;
    mean += off / count, variance += off * off / count;
  }
  printf(" %d", fabs(mean) < 5 * sqrt(lambda / count) && fabs(variance / lambda - 1) < 0.03);
}

int main() {
  cudaMallocManaged(&memory, 2 * most * sizeof(double));
  for (const auto type :
       {CURAND_RNG_PSEUDO_XORWOW, CURAND_RNG_PSEUDO_MRG32K3A, CURAND_RNG_PSEUDO_PHILOX4_32_10,
        CURAND_RNG_QUASI_SOBOL32, CURAND_RNG_QUASI_SOBOL64}) {
    series(type, false);
    series(type, true);
  }
  draw<<<1, 40>>>(static_cast<unsigned*>(memory));
  print_hash<unsigned>("device", 0, 240);
  for (const double lambda : {0.7, 30.0, 500.0, 100'000.0}) {
    for (const auto type : {CURAND_RNG_PSEUDO_XORWOW, CURAND_RNG_QUASI_SOBOL32}) {
      curandGenerator_t generator;
      curandCreateGenerator(&generator, type);
      curandGeneratePoisson(generator, static_cast<unsigned*>(memory), 1 << 17, lambda);
      print_fit(lambda, 1 << 17);
    }
    curandDiscreteDistribution_t distribution;
    curandCreatePoissonDistribution(lambda, &distribution);
    draw_counts<<<512, 256>>>(static_cast<unsigned*>(memory), distribution);
    print_fit(lambda, 1 << 17);
  }
  puts("");
}
