#include "random_library.h"

#include <fmt/format.h>

#include <array>

namespace lanewise::test {
namespace {

constexpr int kernels_per_library = 10;

// Kernels compute on values of type V. `get` and `make` convert them from and to elements.
constexpr const char* prelude = R"(
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned long long u64;
template <class T> struct Boxed { int unused; const T* data; };
__device__ V stash[64];
__constant__ V weights[4] = {1, 2, 3, 4};
template <class T> __device__ V get(T x) { return x; }
template <class T> __device__ T make(V v) { return v; }
)";

constexpr const char* integer_conversions = R"(
__device__ V get(u64 x) { return x ^ x >> 32; }
__device__ V get(float x) { return __float_as_uint(x); }
__device__ V get(uint4 x) { return x.x + 3 * x.y + 5 * x.z + 7 * x.w; }
template <> __device__ u64 make(V v) { return v * 0x100000001b3ull; }
template <> __device__ float make(V v) { return v & 0xfffff; }
template <> __device__ uint4 make(V v) { return make_uint4(v, ~v, v >> 3, v * 9); }
)";

struct Element {
  const char* name;
  int size;
};

// Where element i lies.
struct Place {
  const char* index;
  int spread = 1;
};

constexpr std::array<Place, 9> one_to_one{{{"n - 1 - i"},
                                           {"i % w * (n / w) + i / w"},
                                           {"(i + shift) % n"},
                                           {"2 * i", 2},
                                           {"2 * i + 1", 2},
                                           {"i + w", 2},
                                           {"(i ^ 1) < n ? i ^ 1 : i"},
                                           {"i / w * w + (w - 1 - i % w)"},
                                           {"i / w * (w + 1) + i % w", 2}}};

constexpr std::array<Place, 10> many_to_one{{{"0"},
                                             {"n - 1"},
                                             {"i / 2"},
                                             {"i % w"},
                                             {"i / w"},
                                             {"i > 0 ? i - 1 : 0"},
                                             {"i + 1 < n ? i + 1 : 0"},
                                             {"i + w < n ? i + w : i"},
                                             {"i / 32 * 32"},
                                             {"7 * i % n"}}};

// Each runs BODY for its elements i.
const char* walk_text(Walk walk, Dice& dice) {
  switch (walk) {
    case Walk::flat:
      return dice.pick<const char*>(
          {"I i = blockIdx.x * (I)blockDim.x + threadIdx.x;\n  if (i < n) BODY",
           "I i = blockIdx.x * blockDim.x + threadIdx.x;\n  if (i >= n) return;\n  BODY",
           R"(I i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < shift || i + 1 >= n) return;
  BODY)",
           "I i = (gridDim.x - 1 - blockIdx.x) * blockDim.x + threadIdx.x;\n  if (i < n) BODY",
           "I i = threadIdx.x * gridDim.x + blockIdx.x;\n  if (i < n) BODY"});
    case Walk::unguarded:
      return "I i = blockIdx.x * blockDim.x + threadIdx.x;\n  BODY";
    case Walk::grid_stride:
      return "for (I i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * "
             "blockDim.x) BODY";
    case Walk::two_dimensional:
      return dice.pick<const char*>({R"(I x = blockIdx.x * blockDim.x + threadIdx.x;
  I y = blockIdx.y * blockDim.y + threadIdx.y, i = y * w + x;
  if (x < w && y < n / w) BODY)",
                                     R"(I x = blockIdx.x * blockDim.x + threadIdx.x;
  I y = blockIdx.y * blockDim.y + threadIdx.y, i = y * w + x;
  if (x < 1 || y < 1 || x + 1 >= w || y + 1 >= n / w) return;
  BODY)"});
    case Walk::folded_grid:
      return R"(I block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  I i = (block * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  if (i < n) BODY)";
    case Walk::four_neighbours:
      return R"(for (int j = 0; j < 4; ++j) {
    I i = (blockIdx.x * blockDim.x + threadIdx.x) * 4 + j;
    if (i < n) BODY
  })";
    case Walk::four_strided:
      return R"(for (int j = 0; j < 4; ++j) {
    I i = (blockIdx.x * 4 + j) * blockDim.x + threadIdx.x;
    if (i < n) BODY
  })";
    case Walk::block_per_row:
      return R"(__shared__ V parts[256];
  V mine = 0;
  for (I x = threadIdx.x; x < w; x += blockDim.x) { I i = blockIdx.x * w + x; mine += FIRST; }
  parts[threadIdx.x] = mine;
  __syncthreads();
  for (int t = 0; t < blockDim.x; t += 7) extra += parts[t];
  for (I x = threadIdx.x; x < w; x += blockDim.x) { I i = blockIdx.x * w + x; BODY })";
    case Walk::warp_per_row:
      return R"(I row = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
  if (row >= n / w) return;
  for (I x = threadIdx.x % 32; x < w; x += 32) { I i = row * w + x; extra += FIRST; }
  for (int d = 16; d > 0; d /= 2) extra += __shfl_xor_sync(~0u, extra, d);
  for (I x = threadIdx.x % 32; x < w; x += 32) { I i = row * w + x; BODY })";
    case Walk::through_shared:
      return R"(extern __shared__ V tile[];
  I i = blockIdx.x * blockDim.x + threadIdx.x;
  tile[threadIdx.x] = i < n ? FIRST : 0;
  __syncthreads();
  extra = tile[blockDim.x - 1 - threadIdx.x];
  if (i < n) BODY)";
    case Walk::block_total:
      return R"(__shared__ V parts[256];
  V mine = 0;
  for (I i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) mine += FIRST;
  parts[threadIdx.x] = mine;
  __syncthreads();
  if (threadIdx.x != 0 || blockIdx.x >= n) return;
  for (int t = 0; t < blockDim.x; ++t) extra += parts[t];
  I i = blockIdx.x;
  BODY)";
  }
  return "";
}

class KernelWriter {
 public:
  KernelWriter(Dice& dice, const std::vector<Element>& elements, bool is_floating)
      : dice_(dice),
        is_floating_(is_floating),
        out_(dice.pick(elements)),
        a_(dice.pick(elements)),
        b_(dice.pick(elements)) {}

  RandomKernelInfo write(const std::string& name) {
    const auto walk = static_cast<Walk>(dice_.one_in(3) ? 0 : dice_.below(11));
    const auto passing = static_cast<Passing>(dice_.one_in(5) ? dice_.below(3) : 0);
    const Place written = dice_.one_in(4) ? dice_.pick(one_to_one) : Place{"i"};
    const Place read = dice_.one_in(3) ? any_place() : written;
    const std::string value = value_text();
    const std::string store = store_text(written);
    const std::array second{fmt::format("const {}* b", b_.name),
                            fmt::format("Boxed<{}> box", b_.name),
                            fmt::format("const {}* const* table", b_.name)};
    const std::array unpack{"", "auto b = box.data;\n  ", "auto b = table[0];\n  "};
    const std::string source = fmt::format(
        "\n#define FIRST get(a[{}])\n#define BODY {{ V v = {}; {} }}\n"
        "__global__ void {}({}* out, const {}* a, {}, int n, int w, int shift, V c) {{\n"
        "  using Out = {};\n  using I = {};\n  {}V extra = 0;\n  {}\n}}\n"
        "#undef FIRST\n#undef BODY\n",
        read.index, value, store, name, out_.name, a_.name, second[static_cast<int>(passing)],
        out_.name, dice_.pick<const char*>({"int", "int", "unsigned", "size_t", "long long"}),
        unpack[static_cast<int>(passing)], walk_text(walk, dice_));
    const bool in_place = is_local_ && walk != Walk::block_total && out_.size == a_.size &&
                          std::string_view(read.index) == written.index;
    return {name,    source,  walk,           passing,     out_.size,
            a_.size, b_.size, written.spread, read.spread, in_place};
  }

 private:
  Place any_place() { return dice_.one_in(2) ? dice_.pick(one_to_one) : dice_.pick(many_to_one); }

  // `b` is given room for any place.
  std::string second_text() {
    switch (dice_.below(10)) {
      case 0:
        return fmt::format("get(b[{}])", any_place().index);
      case 1:
        is_local_ = false;
        return "(i > 0 ? get(a[i - 1]) : c) + (i + 1 < n ? get(a[i + 1]) : c)";
      case 2:
        return is_floating_ ? "b[FIRST > 0 ? i : i / 3]" : "get(b[FIRST % n])";
      case 3:
        return dice_.pick<const char*>({"weights[i % 4]", "stash[i % 64]"});
      case 4:
      case 5:
        return "c";
      default:
        return "get(b[i])";
    }
  }

  std::string value_text() {
    const std::string second = second_text();
    reads_stash_ = second.starts_with("stash");
    const auto form = is_floating_
                          ? dice_.pick<const char*>({"FIRST * ({})", "FIRST + ({})",
                                                     "FIRST * c + ({})", "({}) - FIRST * FIRST"})
                          : dice_.pick<const char*>({"FIRST * 2654435761u + ({}) + i",
                                                     "(FIRST ^ c) + 3 * ({})", "FIRST - ({})"});
    const std::string value = fmt::format(fmt::runtime(form), second);
    // Adding zero would hide a product that fusion must not merge into the next kernel's sum.
    return is_floating_ && dice_.one_in(2) ? value : value + " + extra";
  }

  std::string store_text(const Place& place) {
    const std::string target = fmt::format("out[{}]", place.index);
    std::string store = target + " = make<Out>(v);";
    switch (dice_.below(12)) {
      case 0:
        return (is_floating_ ? "if (v > 0) " : "if (v & 4) ") + store;
      case 1:
        return "if (i % 3 != 1) " + store;
      case 2:
        return fmt::format("{0} = make<Out>(get({0}) + v);", target);
      case 3:
        return reads_stash_ ? store : store + " if (i < 64) stash[i] = v;";
      case 4:
        if (std::string_view(out_.name) != "unsigned") return store;
        is_local_ = false;
        return dice_.pick<const char*>({"atomicAdd(out, v);", "atomicAdd(&out[v % w], 1);"});
      default:
        return store;
    }
  }

  Dice& dice_;
  const bool is_floating_;
  const Element out_, a_, b_;
  bool is_local_ = true;  // it touches `a` and `out` only at their places
  bool reads_stash_ = false;
};

}  // namespace

RandomLibrary make_random_library(std::uint64_t seed) {
  Dice dice(~seed);
  RandomLibrary library{.is_floating = dice.one_in(5)};
  library.source = fmt::format("typedef {} V;{}{}", library.is_floating ? "float" : "unsigned",
                               prelude, library.is_floating ? "" : integer_conversions);
  std::vector<Element> elements{{library.is_floating ? "float" : "unsigned", 4}};
  for (int more = library.is_floating ? 0 : dice.below(3); more > 0; --more) {
    elements.push_back(
        dice.pick<Element>({{"u8", 1}, {"u16", 2}, {"float", 4}, {"u64", 8}, {"uint4", 16}}));
  }
  for (int i = 0; i < kernels_per_library; ++i) {
    KernelWriter writer(dice, elements, library.is_floating);
    library.kernels.push_back(writer.write(fmt::format("k{}", i)));
    library.source += library.kernels.back().source;
  }
  return library;
}

}  // namespace lanewise::test
