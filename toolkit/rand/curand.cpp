#include "rand/directions.h"
#include "rand/generator.h"

using namespace lanewise;
using namespace lanewise::front;
using lanewise::rand::Distribution;
using lanewise::rand::Generator;

namespace {

constinit Library library({"curand", 10, CURAND_STATUS_NOT_INITIALIZED, CURAND_STATUS_OUT_OF_RANGE,
                           CURAND_STATUS_ALLOCATION_FAILED, CURAND_STATUS_TYPE_ERROR,
                           CURAND_STATUS_LAUNCH_FAILURE});

using Entry = Entries<library, "curandSetStream", Generator>;
using Call = std::pair<Submission, std::shared_ptr<Generator>>;

template <bool is_for_host>
void create(curandGenerator_t* handle, curandRngType_t type) {
  require(handle != nullptr);
  *handle = Entry::Contexts::add<curandGenerator_t>(std::make_shared<Generator>(type, is_for_host));
}

template <class T, void (Generator::*setter)(T)>
void set(curandGenerator_t handle, T value) {
  (*Entry::context_at(handle).*setter)(value);
}

void get_version(int* version) { at(version) = CURAND_VERSION; }

void generate_seeds(const Call& call) { call.second->prepare(call.first.stream); }

void check_lambda(double lambda) { require(lambda > 0 && lambda <= 400'000); }

template <Distribution distribution, Literal type, class T, class... Parameters>
void generate(const Call& call, T* out, size_t count, Parameters... parameters) {
  if constexpr (distribution == Distribution::poisson) check_lambda(parameters...);
  call.second->generate(call.first,
                        {distribution, type.text, sizeof(T), out, count, parameters...});
}

template <class Word>
void get_directions(Word** vectors, curandDirectionVectorSet_t set) {
  constexpr int plain =
      sizeof(Word) == 4 ? CURAND_DIRECTION_VECTORS_32_JOEKUO6 : CURAND_DIRECTION_VECTORS_64_JOEKUO6;
  if (set == plain + 1) lack("a set of scrambled direction vectors");
  require(set == plain);
  at(vectors) = const_cast<Word*>(lanewise::rand::direction_vectors<Word>().data());
}

template <class Word>
void get_scramble_constants(Word**) {
  lack("a set of scramble constants");
}

}  // namespace

#define LANEWISE_PLAIN(name, ...) LANEWISE_DEFINE(name, Entry::plain<#name, __VA_ARGS__>)
#define LANEWISE_GENERATES(end, distribution, T, ...) \
  LANEWISE_DEFINE(                                    \
      curandGenerate##end,                            \
      Entry::work<"curandGenerate" #end,              \
                  generate<Distribution::distribution, #T, T __VA_OPT__(, ) __VA_ARGS__>>)

LANEWISE_PLAIN(curandCreateGenerator, create<false>)
LANEWISE_PLAIN(curandCreateGeneratorHost, create<true>)
LANEWISE_PLAIN(curandGetVersion, get_version)
LANEWISE_PLAIN(curandGetProperty, get_property<CURAND_VER_MAJOR>)
LANEWISE_PLAIN(curandSetPseudoRandomGeneratorSeed, set<unsigned long long, &Generator::set_seed>)
LANEWISE_PLAIN(curandSetGeneratorOffset, set<unsigned long long, &Generator::set_offset>)
LANEWISE_PLAIN(curandSetGeneratorOrdering, set<curandOrdering_t, &Generator::set_ordering>)
LANEWISE_PLAIN(curandSetQuasiRandomGeneratorDimensions, set<unsigned, &Generator::set_dimensions>)
LANEWISE_PLAIN(curandGetDirectionVectors32, get_directions<unsigned>)
LANEWISE_PLAIN(curandGetDirectionVectors64, get_directions<unsigned long long>)
LANEWISE_PLAIN(curandGetScrambleConstants32, get_scramble_constants<unsigned>)
LANEWISE_PLAIN(curandGetScrambleConstants64, get_scramble_constants<unsigned long long>)
LANEWISE_DEFINE(curandDestroyGenerator, Entry::destroy<"curandDestroyGenerator">)
LANEWISE_DEFINE(curandSetStream, Entry::put_stream)
LANEWISE_DEFINE(curandGenerateSeeds, Entry::work<"curandGenerateSeeds", generate_seeds>)
LANEWISE_GENERATES(, bits, unsigned)
LANEWISE_GENERATES(LongLong, bits, unsigned long long)
LANEWISE_GENERATES(Uniform, uniform, float)
LANEWISE_GENERATES(UniformDouble, uniform, double)
LANEWISE_GENERATES(Normal, normal, float, float, float)
LANEWISE_GENERATES(NormalDouble, normal, double, double, double)
LANEWISE_GENERATES(LogNormal, log_normal, float, float, float)
LANEWISE_GENERATES(LogNormalDouble, log_normal, double, double, double)
LANEWISE_GENERATES(Poisson, poisson, unsigned, double)

// Our device header reads these, so they are ours on a GPU too.
curandStatus_t curandCreatePoissonDistribution(double lambda, curandDiscreteDistribution_t* made) {
  return guard<curandStatus_t>(library, __func__, [&] {
    check_lambda(lambda);
    runtime::check(cudaMalloc(reinterpret_cast<void**>(made), sizeof **made));
    runtime::check(cudaMemcpy(*made, &lambda, sizeof lambda, cudaMemcpyHostToDevice));
  });
}

curandStatus_t curandDestroyDistribution(curandDiscreteDistribution_t distribution) {
  return distribution && cudaFree(distribution) == cudaSuccess ? CURAND_STATUS_SUCCESS
                                                               : CURAND_STATUS_NOT_INITIALIZED;
}
