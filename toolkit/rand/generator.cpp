#include "rand/generator.h"

#include <fmt/format.h>

#include <cstring>

#include "rand/directions.h"
#include "raw/compile.h"
#include "raw/function.h"
#include "raw/module.h"

namespace lanewise::rand {
namespace {

using namespace front;

constexpr char source[] = {
#pragma clang diagnostic ignored "-Wc23-extensions"
#embed "kernels.cu"
    , 0};

constexpr unsigned block = 256;
constexpr size_t most_state_bytes = 64;

void demand(bool condition, curandStatus_t otherwise) {
  if (!condition) throw Failure{otherwise};
}

raw::Module& compile(const std::vector<std::string>& options) {
  struct Compiled {
    std::string code;
    raw::Module module;
  };
  static auto& mutex = *new std::mutex;
  static auto& known = *new std::map<std::vector<std::string>, Compiled>;
  const std::scoped_lock lock(mutex);
  Compiled& compiled = known[options];
  if (compiled.code.empty()) {
    compiled.code = raw::compile_source({{{"curand.cu", source}}, {}, options}).embedded;
    compiled.module.add(compiled.code.data());
  }
  return compiled.module;
}

void launch(raw::Stream& stream, raw::Function& kernel, size_t threads, const auto&... arguments) {
  const LaunchConfig config{ceil_div(static_cast<std::int64_t>(threads), block), block};
  const std::array<const void*, sizeof...(arguments)> addresses{
      static_cast<const void*>(&arguments)...};
  if (!stream.is_captured()) return stream.launch(kernel, config, addresses.data());
  stream.submit(raw::describe_launch(kernel, config, addresses.data()));
}

bool is_normal(Distribution distribution) {
  return distribution == Distribution::normal || distribution == Distribution::log_normal;
}

}  // namespace

Generator::Generator(curandRngType_t type, bool is_for_host)
    : type_(type == CURAND_RNG_PSEUDO_DEFAULT  ? CURAND_RNG_PSEUDO_XORWOW
            : type == CURAND_RNG_QUASI_DEFAULT ? CURAND_RNG_QUASI_SOBOL32
                                               : type),
      is_for_host_(is_for_host) {
  if (type == CURAND_RNG_PSEUDO_MTGP32 || type == CURAND_RNG_PSEUDO_MT19937)
    lack("a Mersenne Twister");
  if (type == CURAND_RNG_QUASI_SCRAMBLED_SOBOL32 || type == CURAND_RNG_QUASI_SCRAMBLED_SOBOL64) {
    lack("a scrambled Sobol generator");
  }
  demand(type_ == CURAND_RNG_PSEUDO_XORWOW || type_ == CURAND_RNG_PSEUDO_MRG32K3A || is_philox() ||
             type_ == CURAND_RNG_QUASI_SOBOL32 || type_ == CURAND_RNG_QUASI_SOBOL64,
         CURAND_STATUS_TYPE_ERROR);
}

void Generator::set_seed(unsigned long long seed) {
  demand(!is_quasi(), CURAND_STATUS_TYPE_ERROR);
  seed_ = seed;
  is_prepared_ = false;
}

void Generator::set_offset(unsigned long long offset) {
  offset_ = offset;
  is_prepared_ = false;
}

// The best and the dynamic ordering are ours to choose.
void Generator::set_ordering(curandOrdering_t ordering) {
  require(is_quasi() ? ordering == CURAND_ORDERING_QUASI_DEFAULT
                     : ordering >= CURAND_ORDERING_PSEUDO_BEST &&
                           ordering <= CURAND_ORDERING_PSEUDO_DYNAMIC);
  if (ordering == CURAND_ORDERING_PSEUDO_SEEDED) {
    require(type_ == CURAND_RNG_PSEUDO_XORWOW);
    lack("the seeded ordering");
  }
  is_legacy_ = ordering == CURAND_ORDERING_PSEUDO_LEGACY;
  is_prepared_ = false;
}

void Generator::set_dimensions(unsigned dimensions) {
  demand(is_quasi(), CURAND_STATUS_TYPE_ERROR);
  require(dimensions >= 1 && dimensions <= most_dimensions);
  dimensions_ = dimensions;
  is_prepared_ = false;
}

unsigned Generator::subsequences() const {
  if (is_philox()) return 65536;
  return type_ == CURAND_RNG_PSEUDO_MRG32K3A && !is_legacy_ ? 81920 : 4096;
}

// The host's generator must not wait for the program's work, nor be captured.
raw::Stream& Generator::stream_for(raw::Stream& given) {
  if (!is_for_host_) return given;
  if (!own_stream_) own_stream_ = given.device.create_stream(backend::StreamKind::non_blocking);
  return *own_stream_;
}

raw::Function& Generator::kernel(raw::Device& device, const char* name,
                                 const Request& request) const {
  using enum Distribution;
  const bool is_wide = type_ == CURAND_RNG_QUASI_SOBOL64;
  const char* state = is_quasi()                          ? (is_wide ? "Sobol64" : "Sobol32")
                      : is_philox()                       ? "Philox4_32_10"
                      : type_ == CURAND_RNG_PSEUDO_XORWOW ? "XORWOW"
                                                          : "MRG32k3a";
  const Distribution distribution = request.distribution;
  const std::string draw =
      fmt::format("-DDRAW=curand{}{}{}(state{})",
                  std::array{"", "_uniform", "_normal", "_normal", "_poisson"}.at(
                      static_cast<size_t>(distribution)),
                  is_philox()                              ? "4"
                  : is_normal(distribution) && !is_quasi() ? "2"
                                                           : "",
                  std::string_view(request.type) == "double" ? "_double" : "",
                  distribution == poisson ? ", mean" : "");
  std::vector<std::string> options{fmt::format("-DState=curandState{}", state),
                                   fmt::format("-DNumber={}", request.type), draw};
  if (is_normal(distribution))
    options.emplace_back(distribution == normal ? "-DNORMAL" : "-DLOG_NORMAL");
  if (is_quasi()) options.emplace_back(is_wide ? "-DQUASI=unsigned long long" : "-DQUASI=unsigned");
  return compile(options).function(device, name);
}

void Generator::prepare(raw::Stream& given) {
  if (is_prepared_) return;
  raw::Stream& stream = stream_for(given);
  position_ = offset_;
  if (is_quasi()) {
    const auto all = type_ == CURAND_RNG_QUASI_SOBOL64
                         ? std::as_bytes(direction_vectors<unsigned long long>())
                         : std::as_bytes(direction_vectors<unsigned>());
    const size_t bytes = all.size() / most_dimensions * dimensions_;
    memory_ = std::make_shared<raw::Block>(stream.device, bytes, Memory::device);
    std::memcpy(memory_->address(), all.data(), bytes);
  } else {
    // A graph may still use the states.
    const size_t bytes = subsequences() * most_state_bytes;
    if (!memory_ || memory_->buffer.size_bytes() < bytes) {
      memory_ = std::make_shared<raw::Block>(stream.device, bytes, Memory::device);
    }
    const unsigned in_turn = is_philox() ? 4 : 1;
    const unsigned long long turns = offset_ / in_turn;
    launch(stream, kernel(stream.device, "seed", {Distribution::bits, "unsigned"}), subsequences(),
           memory_->address(), seed_, turns / subsequences(),
           static_cast<unsigned>(turns % subsequences()), in_turn);
  }
  is_prepared_ = true;
}

// Philox's position counts numbers, and the others' counts turns, which may give a pair.
void Generator::generate_pseudo(raw::Stream& stream, const Request& request) {
  const unsigned positions_in_turn = is_philox() ? 4 : 1;
  const unsigned numbers_in_turn = is_philox() ? 4 : is_normal(request.distribution) ? 2 : 1;
  const auto first = static_cast<unsigned>(position_ / positions_in_turn % subsequences());
  const auto skipped = static_cast<unsigned>(position_ % positions_in_turn);
  const size_t turns = (skipped + request.count + numbers_in_turn - 1) / numbers_in_turn;
  launch(stream, kernel(stream.device, "generate", request),
         std::min<size_t>(turns, subsequences()), memory_->address(), subsequences(), first,
         skipped, request.out, request.count, request.mean, request.deviation);
  position_ += is_philox() ? request.count : turns;
}

void Generator::generate_quasi(raw::Stream& stream, const Request& request) {
  constexpr unsigned run = 128;
  const size_t points = request.count / dimensions_;
  launch(stream, kernel(stream.device, "generate", request), (points + run - 1) / run * dimensions_,
         memory_->address(), position_, run, request.out, points, size_t{dimensions_}, request.mean,
         request.deviation);
  position_ += points;
}

void Generator::generate(const Submission& call, const Request& request) {
  const bool is_wide = type_ == CURAND_RNG_QUASI_SOBOL64;
  demand(request.distribution != Distribution::bits || is_wide == (request.bytes_each == 8),
         CURAND_STATUS_TYPE_ERROR);
  const bool makes_pairs = is_normal(request.distribution) && !is_quasi() && !is_philox();
  demand(request.count % (makes_pairs ? 2 : dimensions_) == 0, CURAND_STATUS_LENGTH_NOT_MULTIPLE);
  call.check_array("the output", request.out, static_cast<std::int64_t>(request.count),
                   request.bytes_each);
  if (request.count == 0) return;
  prepare(call.stream);
  raw::Stream& stream = stream_for(call.stream);
  is_quasi() ? generate_quasi(stream, request) : generate_pseudo(stream, request);
  if (is_for_host_) stream.drain();
}

}  // namespace lanewise::rand
