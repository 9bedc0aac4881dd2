// The generators of cuRAND's host API on the CPU. generator.cpp embeds this, and defines State,
// Number, and DRAW, which gives one number or a vector of them from `state`. QUASI is Sobol's word.

#include <curand_kernel.h>

using Position = unsigned long long;

// The subsequences take turns, and the first `ahead` of them have had one more.
extern "C" __global__ void seed(State* states, Position seed, Position turns, unsigned ahead,
                                unsigned numbers_in_turn) {
  const unsigned subsequence = blockIdx.x * blockDim.x + threadIdx.x;
#ifndef QUASI
  curand_init(seed, subsequence, (turns + (subsequence < ahead)) * numbers_in_turn,
              &states[subsequence]);
#endif
}

__device__ Number finish(Number drawn, double mean, double deviation) {
#if defined(LOG_NORMAL)
  return exp(Number(mean) + Number(deviation) * drawn);
#elif defined(NORMAL)
  return Number(mean) + Number(deviation) * drawn;
#else
  return drawn;
#endif
}

#ifdef QUASI

using Word = QUASI;

// Each thread makes a run of the points of one dimension.
extern "C" __global__ void generate(const Word* directions, Position first, unsigned run,
                                    Number* out, size_t points, size_t dimensions, double mean,
                                    double deviation) {
  const size_t runs = (points + run - 1) / run;
  const size_t thread = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  const size_t dimension = thread / runs, start = thread % runs * run;
  if (dimension >= dimensions) return;
  State own, *state = &own;
  curand_init(directions + dimension * 8 * sizeof(Word), Word(first + start), state);
  for (size_t i = start; i < min(points, start + run); ++i) {
    out[dimension * points + i] = finish(DRAW, mean, deviation);
  }
}

#else

// A turn may be begun by one call and ended by the next, which then draws it again and skips the
// numbers that were given.
extern "C" __global__ void generate(State* states, unsigned subsequences, unsigned first,
                                    unsigned skipped, Number* out, size_t count, double mean,
                                    double deviation) {
  const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
  State& stored = states[(first + thread) % subsequences];
  State own = stored, *state = &own;
  constexpr int size = sizeof(DRAW) / sizeof(Number);
  const auto draw = [&] {
    struct Turn {
      Number numbers[size];
    };
    return __builtin_bit_cast(Turn, DRAW);
  };
  size_t start = size_t(thread) * size;
  const auto give = [&](const auto& turn) {
    for (int i = 0; i < size; ++i) {
      const size_t place = start + i - skipped;
      if (place < count) out[place] = finish(turn.numbers[i], mean, deviation);
    }
  };
  for (; start + size <= skipped + count; start += size_t(subsequences) * size) give(draw());
  stored = own;
  if (size == 4 && start < skipped + count) give(draw());
}

#endif
