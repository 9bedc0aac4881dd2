#pragma once

// A generator of cuRAND's host API on the CPU. It launches kernels that use our device header.

#define __LW_PLAIN_API
#include <curand.h>

#include "front/library.h"

namespace lanewise::rand {

enum class Distribution { bits, uniform, normal, log_normal, poisson };

struct Request {
  Distribution distribution;
  const char* type;  // of the numbers
  size_t bytes_each;
  void* out;
  size_t count;
  double mean = 0, deviation = 1;
};

class Generator {
 public:
  Generator(curandRngType_t type, bool is_for_host);

  // Each of these starts the sequence again.
  void set_seed(unsigned long long seed);
  void set_offset(unsigned long long offset);
  void set_ordering(curandOrdering_t ordering);
  void set_dimensions(unsigned dimensions);

  void prepare(raw::Stream& stream);
  void generate(const front::Submission& call, const Request& request);

 private:
  bool is_quasi() const { return type_ >= CURAND_RNG_QUASI_DEFAULT; }
  bool is_philox() const { return type_ == CURAND_RNG_PSEUDO_PHILOX4_32_10; }
  unsigned subsequences() const;
  raw::Stream& stream_for(raw::Stream& given);
  raw::Function& kernel(raw::Device& device, const char* name, const Request& request) const;
  void generate_pseudo(raw::Stream& stream, const Request& request);
  void generate_quasi(raw::Stream& stream, const Request& request);

  curandRngType_t type_;
  bool is_for_host_;
  unsigned long long seed_ = 0, offset_ = 0;
  bool is_legacy_ = false;
  unsigned dimensions_ = 1;

  std::shared_ptr<raw::Stream> own_stream_;  // for the host
  std::shared_ptr<raw::Block> memory_;       // the states, or the direction vectors
  bool is_prepared_ = false;
  unsigned long long position_ = 0;
};

}  // namespace lanewise::rand
