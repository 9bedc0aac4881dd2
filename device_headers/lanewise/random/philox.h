// Philox4x32-10, from Salmon and others, "Parallel Random Numbers: As Easy as 1, 2, 3" (2011).
#pragma once

struct curandStatePhilox4_32_10 {
  uint4 ctr;     // the subsequence is its upper half
  uint4 output;  // the four numbers that this counter gives
  uint2 key;
  unsigned STATE;  // how many of them are used
  int boxmuller_flag, boxmuller_flag_double;
  float boxmuller_extra;
  double boxmuller_extra_double;
};
using curandStatePhilox4_32_10_t = curandStatePhilox4_32_10;

__LW_ANYWHERE uint4 curand_Philox4x32_10(uint4 counter, uint2 key) {
#pragma unroll
  for (int round = 0; round < 10; ++round) {
    const unsigned long long first = 0xd2511f53ull * counter.x, second = 0xcd9e8d57ull * counter.z;
    counter = {unsigned(second >> 32) ^ counter.y ^ key.x, unsigned(second),
               unsigned(first >> 32) ^ counter.w ^ key.y, unsigned(first)};
    key = {key.x + 0x9e3779b9, key.y + 0xbb67ae85};
  }
  return counter;
}

namespace __lanewise {

// Adds a number of 128 bits to the counter.
__LW_ANYWHERE void advance(curandStatePhilox4_32_10* state, unsigned long long low,
                           unsigned long long high = 0) {
  uint4& counter = state->ctr;
  const unsigned long long sum = low + (1ull * counter.y << 32 | counter.x);
  high += (1ull * counter.w << 32 | counter.z) + (sum < low);
  counter = {unsigned(sum), unsigned(sum >> 32), unsigned(high), unsigned(high >> 32)};
  state->output = curand_Philox4x32_10(counter, state->key);
}

// Selects, because an index would put the state in memory.
__LW_ANYWHERE unsigned pick(unsigned index, unsigned a, unsigned b, unsigned c, unsigned d) {
  return index & 2 ? (index & 1 ? d : c) : (index & 1 ? b : a);
}

}  // namespace __lanewise

__LW_ANYWHERE unsigned curand(curandStatePhilox4_32_10* state) {
  const uint4 now = state->output;
  const unsigned used = state->STATE;
  state->STATE = (used + 1) % 4;
  if (used == 3) __lanewise::advance(state, 1);
  return __lanewise::pick(used, now.x, now.y, now.z, now.w);
}

__LW_ANYWHERE uint4 curand4(curandStatePhilox4_32_10* state) {
  using __lanewise::pick;
  const uint4 now = state->output;
  __lanewise::advance(state, 1);
  const uint4 next = state->output;
  const unsigned used = state->STATE;
  return {pick(used, now.x, now.y, now.z, now.w), pick(used, now.y, now.z, now.w, next.x),
          pick(used, now.z, now.w, next.x, next.y), pick(used, now.w, next.x, next.y, next.z)};
}

__LW_ANYWHERE void skipahead(unsigned long long count, curandStatePhilox4_32_10* state) {
  const unsigned used = state->STATE + count % 4;
  state->STATE = used % 4;
  __lanewise::advance(state, count / 4 + used / 4);
}

__LW_ANYWHERE void skipahead_sequence(unsigned long long count, curandStatePhilox4_32_10* state) {
  __lanewise::advance(state, 0, count);
}

__LW_ANYWHERE void curand_init(unsigned long long seed, unsigned long long subsequence,
                               unsigned long long offset, curandStatePhilox4_32_10* state) {
  curandStatePhilox4_32_10 start{};
  start.key = {unsigned(seed), unsigned(seed >> 32)};
  start.STATE = offset % 4;
  __lanewise::advance(&start, offset / 4, subsequence);
  *state = start;
}
