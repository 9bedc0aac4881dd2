#include "random_kernel.h"

#include <array>
#include <map>
#include <random>
#include <string_view>
#include <vector>

namespace lanewise::test {
namespace {

// In a production, `$X` stands for an expansion of rule X, `#` for a small number, `@` for a name
// that is new in that production, and `~` for the innermost loop's counter. The first few
// productions of each rule are the ones that end the recursion.
struct Rule {
  std::size_t leaves;
  std::vector<std::string_view> productions;
};

const std::map<char, Rule>& grammar() {
  static const std::map<char, Rule> rules = {
      // A small uniform int.
      {'U',
       {6,
        {"#", "n", "width", "(int)blockIdx.x", "32", "16", "($U + $U)", "($U - #)",
         "(int)(in[#] % 50)"}}},
      // A small int index.
      {'I',
       {8,
        {"i",
         "i",
         "x",
         "y",
         "t",
         "~",
         "(t % 32)",
         "(t / 32)",
         "($I + $U)",
         "($I - #)",
         "($U - $I)",
         "($I * 2)",
         "(y * width + x)",
         "($I + $I)",
         "($I / width)",
         "($I % width)",
         "($I / 32)",
         "($I % 64)",
         "($I >> #)",
         "($I & 255)",
         "($I & (width - 1))",
         "($I ^ 64)",
         "($I | #)",
         "min($I, $U)",
         "max($I, 0)",
         "($C ? $I : $I)",
         "($I < 0 ? 0 : $I)",
         "(int)(v0 % 100)",
         "(int)((unsigned)$I / 96u % 999u)"}}},
      {'C',
       {4,
        {"(i < n)", "(v1 & 1)", "(t == #)", "(x < width)", "($I < $U)", "($I >= $U)", "($I > $I)",
         "($I <= $U)", "($I == $U)", "((unsigned)$I < (unsigned)$U)", "((size_t)$I < (size_t)$U)",
         "($I + 2147483600u > 2147483647u)", "((int)($I + 2147483600u) > $U)", "($E % 3 == 0)",
         "($U > $U)", "($C && $C)", "($C || $C)", "(f > $F)", "!$C"}}},
      // Any unsigned value.
      {'E',
       {5,
        {"v0",
         "v1",
         "v2",
         "#u",
         "(unsigned)i",
         "(unsigned)$I",
         "($E + $E)",
         "($E * $E)",
         "($E ^ $E)",
         "($E >> #)",
         "($E / ($E | 1))",
         "($E % (#u + 1))",
         "($C ? $E : $E)",
         "within(in, $I)",
         "within(bytes, $I)",
         "in[min(max($I, 0), 2047)]",
         "in[(unsigned)$I % 2048]",
         "in[$E % 2048]",
         "bytes[$I & 2047]",
         "in[(i & 511) * 4 + 1]",
         "sum(((const uint4*)in)[i & 511])",
         "own[$E % 8]",
         "pair(in, (unsigned)$I % 2000)",
         "walk(in, $I & 1023, $U & 31)",
         "in[(i & 255) / width * 3 + (i & 255) % width]",
         "own[~ & 7]",
         "__float_as_uint($F)",
         "(unsigned)(w >> 20)",
         "__popc($E)",
         "(unsigned)((long long)$I * 3000000000ll >> 31)",
         "(unsigned)((size_t)(unsigned)$I >> 7)"}}},
      {'F',
       {2,
        {"f", "#.5f", "(float)$I", "(float)($E % 1000)", "fminf($F + $F, 1e6f)", "($F * 0.25f)",
         "(float)((double)$F / 3)"}}},
      {'V', {3, {"v0", "v1", "v2"}}},
      // A statement that any subset of the threads may run.
      {'S',
       {4,
        {"$V = $E;",
         "$V += $E;",
         "$V ^= $E;",
         "out[total * (# % 4) + i] += $E;",
         "f = $F;",
         "w = w * 31 + $E;",
         "own[$E % 8] = $E;",
         "halves[total - 1 - i] = $E;",
         "((uint4*)(out + 4 * total))[i] = make_uint4(v0, $E, v2, t);",
         "out[4 * total + 4 * i + 2] ^= $E;",
         "((uint2*)(out + 4 * total))[2 * i + 1] = make_uint2($E, v1);",
         "atomicAdd(&totals[$E % 8], $E);",
         "atomicSub(&totals[8 + # % 8], $E);",
         "atomicMax(&totals[16 + $E % 8], $E);",
         "$S $S",
         "$S $S $S",
         "if ($C) { $S }",
         "if ($C) { $S }",
         "if ($C) { $S } else { $S }",
         "if ($C) { $S } else { $S }",
         "for (int @ = 0; @ < (int)($E % 5); ++@) { $L }",
         "for (int @ = $I % 700; @ < $U % 900; @ += 256) { $L }",
         "for (int @ = t; @ < n; @ += threads) { $L }",
         "for (int @ = i; @ < 2000; @ += gridDim.x * blockDim.x) { v1 += in[@]; $S }",
         "for (int @ = -1; @ <= 1; ++@) { $L }",
         "for (int @ = 0; @ < width % 7; ++@) { $L }",
         "switch ($E % 5) { case 0: $S case 2: $S break; case 3: $S break; default: $S }",
         "{ if ($C) goto @; $S if ($C) { $S @:; $S } }",
         "{ int @n = 0; if ($C) goto @b; @a:; $S @b:; $S if (++@n < 3 && $C) goto @a; }"}}},
      // A loop's body.
      {'L',
       {1,
        {"$S", "$S $S", "$S if ($C) break; $S", "if ($C) continue; $S", "if ($C) { $S break; } $L",
         "$S if ($C) { $S continue; } $L"}}},
      // A statement that all threads which have not returned run together.
      {'B',
       {1,
        {"$S", "$S", "$B $B", "$B $B",
         "tile[t] = $E; __syncthreads(); $V += tile[(unsigned)$I % threads]; __syncthreads();",
         "if ($C) tile[t] += $E; $Y if (t >= #) $V ^= tile[max(t - 9, 0)]; $Y",
         "atomicAdd(&tile[$E % threads], $E); __syncthreads(); $V += tile[t]; __syncthreads();",
         "$V += __syncthreads_count($C);", "if ($U > $U) { $B } else { $B }",
         "for (int @ = 0; @ < width % 4; ++@) { $B $B }",
         "for (int @ = t; @ < 3 * threads; @ += threads) { $B }", "$X"}}},
      {'Y', {1, {"__syncthreads();"}}},
      // Kernels use either early returns or warp operations, which need every lane.
      {'R', {1, {"if ($C && $C) { out[8 * total + i] = $E; return; }"}}},
      {'W',
       {6,
        {"$V += __shfl_xor_sync(~0u, $E, # + 1);", "$V ^= __shfl_sync(~0u, $E, $I & 31);",
         "$V += __ballot_sync(~0u, $C);", "$V += __shfl_up_sync(~0u, $E, #, 8);",
         "$V += __reduce_add_sync(~0u, $E) + __all_sync(~0u, $C);",
         "{ bool @ = $C; unsigned @m = ballot(@); if (@) $V += __reduce_max_sync(@m, v2); }",
         "if (t / 32 % 2) { $W }"}}},
  };
  return rules;
}

constexpr std::string_view prologue = R"(
template <class T> __device__ unsigned within(const T* p, int i) { return i >= 0 && i < 2048 ? p[i] : 7; }
__device__ unsigned sum(uint4 v) { return v.x + v.y * 3 + v.w; }
__device__ unsigned ballot(bool c) { return __ballot_sync(~0u, c); }
__device__ unsigned pair(const unsigned* p, int i) { return p[i] * 5 + p[i + 2]; }
__device__ unsigned walk(const unsigned* p, int i, int n) {
  unsigned total = 0;
  for (int j = 0; j < n; ++j) total = total * 3 + p[i + j];
  return total;
}
__global__ void k(const unsigned* in, const unsigned char* bytes, unsigned* out, unsigned short* halves,
                  unsigned* totals, int n, int width) {
  __shared__ unsigned tile[1024];
  int threads = blockDim.x * blockDim.y * blockDim.z, total = threads * gridDim.x * gridDim.y;
  int t = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  int i = (blockIdx.y * gridDim.x + blockIdx.x) * threads + t;
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  unsigned v0 = in[i & 2047], v1 = v0 >> 7, v2 = i, own[8] = {1, 2};
  unsigned long long w = 1;
  float f = 1;
)";

class Generator {
 public:
  explicit Generator(std::uint64_t seed) : random_(seed) {}

  RandomKernel run() {
    const std::array<Dim3, 14> blocks{Dim3{32}, {64},      {256},    {96},    {33},
                                      {100},    {7, 5, 3}, {16, 16}, {32, 8}, {8, 8, 2},
                                      {12, 8},  {1, 64},   {20, 6},  {3}};
    RandomKernel kernel{.grid = {1 + below(4), 1 + below(2)},
                        .block = blocks[below(blocks.size())]};
    kernel.n = int(below(kernel.grid.volume() * kernel.block.volume() + 40));
    kernel.width = below(2) ? 1 << below(9) : 1 + int(below(300));
    extra_ = kernel.block.volume() % 32 == 0 && below(2) ? 'W' : 'R';

    text_ = prologue;
    bool has_barriers = below(2);
    if (has_barriers) text_ += "tile[t] = v0; __syncthreads();\n";
    for (int statement = 0; statement < 3; ++statement) {
      expand(has_barriers ? 'B' : below(3) ? 'S' : 'X', 5, "t");
      text_ += '\n';
    }
    kernel.source =
        text_ + "out[8 * total + i] = v0 + v1 * 3 + v2 * 5 + __float_as_uint(f) + w + own[1];\n}\n";
    return kernel;
  }

 private:
  std::int64_t below(std::uint64_t limit) { return std::int64_t(random_() % limit); }

  void expand(char symbol, int depth, const std::string& counter) {
    const Rule& rule = grammar().at(symbol == 'X' ? extra_ : symbol);
    std::string_view production =
        rule.productions[below(depth > 0 ? rule.productions.size() : rule.leaves)];
    const std::string name = "n" + std::to_string(names_++);
    bool is_statement = production.ends_with(';') || production.ends_with('}');
    bool in_body = false;
    for (std::size_t at = 0; at < production.size(); ++at) {
      char letter = production[at];
      in_body |= letter == '{' && production.starts_with("for");
      if (letter == '$') {
        char next = production[++at];
        bool starts_expression =
            is_statement && std::string_view("UICEF").find(next) != std::string_view::npos;
        expand(next, starts_expression ? int(below(4)) : depth - 1, in_body ? name : counter);
      } else {
        text_ += letter == '#'                                        ? std::to_string(below(10))
                 : letter == '@'                                      ? name
                 : letter == '~' && production.substr(at, 3) != "~0u" ? counter
                                                                      : std::string(1, letter);
      }
    }
  }

  std::mt19937_64 random_;
  std::string text_;
  int names_ = 0;
  char extra_ = 'R';
};

}  // namespace

RandomKernel make_random_kernel(std::uint64_t seed) { return Generator(seed).run(); }

}  // namespace lanewise::test
