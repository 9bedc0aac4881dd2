// Fusion's proofs rest on the analysis of index arithmetic. These kernels are near misses of the
// usual idioms: narrow and unsigned types, odd bounds, loops that count down or leave early.
// LANEWISE_FUZZ_SEEDS="first-last" runs other seeds than the few that CI has time for.

#include "fusion_test.h"
#include "random_library.h"
#include "support/seeds.h"

namespace lanewise::test {
namespace {

// Several threads may reach one element, so a kernel either stores a value that depends only on the
// element, or gives each thread an output of its own.
class IndexWriter {
 public:
  IndexWriter(Dice& dice, int count) : dice_(dice), count_(count) {}

  std::string kernel(const std::string& name, const LaunchConfig& config) {
    threads_ = config.grid.volume() * config.block.volume();
    const bool gathers = dice_.one_in(4);
    std::string body =
        gathers ? "sum = 3 * sum + in[e];"
                : dice_.pick<const char*>(
                      {"out[e] = in[e] * 5 + e;", "out[e] = in[e] * 5 + e;",
                       "if (in[e] & 1) out[e] = e;", "out[e] = e;",
                       "if (in[e] & 1) out[e] = e; else if (e != 7) out[e] = 1; else out[e] = 2;",
                       "out[e] = in[e] - in[e > 0 ? e - 1 : e];"});
    body = fmt::format("{{ {} e = {}; if ({}) {{ {} }} }}", type(),
                       dice_.one_in(2) ? "i" : twisted("i"), guard(), body);
    return fmt::format(R"(
        __global__ void {}(int* out, const int* in, int n) {{
          typedef {} T;
          T id = {}, all = {};
          unsigned sum = 0;
          {}
          {}
          {}
        }})",
                       name, dice_.pick<const char*>({"int", "unsigned", "long long", "size_t"}),
                       thread_number(), threads_, dice_.one_in(8) ? "__syncthreads();" : "",
                       walk(body), gathers ? "if (id < n) out[id] = sum;" : "");
  }

 private:
  const char* type() {
    return dice_.one_in(6) ? dice_.pick<const char*>(
                                 {"short", "unsigned short", "signed char", "unsigned char"})
                           : dice_.pick<const char*>({"int", "unsigned", "long long", "size_t"});
  }
  int number() { return dice_.pick<int>({1, 1, 2, 3, 4, 8, 31, 32, 64, 100, count_ / 2, count_}); }

  std::string thread_number() {
    return dice_.pick<const char*>(
        {"((blockIdx.y * gridDim.x + blockIdx.x) * blockDim.y + threadIdx.y) * blockDim.x + "
         "threadIdx.x",
         "(blockIdx.y * blockDim.y + threadIdx.y) * gridDim.x * blockDim.x + I"});
  }

  std::string twisted(const std::string& x) {
    const std::string text =
        fmt::format(fmt::runtime(dice_.pick<const char*>({"{0} + {1}",
                                                          "{0} - {1}",
                                                          "{1} - {0}",
                                                          "n - 1 - {0}",
                                                          "{0} * 2",
                                                          "{0} / {1}",
                                                          "{0} % {1}",
                                                          "{0} >> 1",
                                                          "{0} & ({1} - 1)",
                                                          "{0} & -{1}",
                                                          "{0} ^ {1}",
                                                          "{0} | 1",
                                                          "{0} * 4 | 3",
                                                          "{0} & ~3",
                                                          "{0} / {1} * {1} + {0} % {1}",
                                                          "{0} < {1} ? {1} : {0}",
                                                          "min((int){0}, {1})",
                                                          "max((int){0} - {1}, 0)",
                                                          "{0} != {1} ? {0} : 0",
                                                          "({2}){0}",
                                                          "({0} + 0xffffffffu) + 1",
                                                          "({0} + 0x7fffff00u) % {1}u",
                                                          "{0} >= {1} ? {0} - {1} : {0}"})),
                    x, number(), type());
    return dice_.one_in(3) ? twisted("(" + text + ")") : text;
  }

  std::string guard() {
    std::string inside =
        dice_.pick<const char*>({"e >= 0 && e < n", "(size_t)e < n", "!(e < 0 || e > n - 1)"});
    if (!dice_.one_in(3)) return inside;
    return inside + " && " +
           fmt::format(fmt::runtime(dice_.pick<const char*>(
                           {"e >= {0}", "e + {0} < n", "e != {0}", "e == {0}", "e % {0} == 0",
                            "(unsigned)(e - {0}) < n / 2", "threadIdx.x < {0}", "blockIdx.x != 1",
                            "(e < {0} || e > 2 * {0})", "e != 0", "e != n - 1"})),
                       number());
  }

  std::string walk(const std::string& body) {
    const int each =
        static_cast<int>(ceil_div(count_, threads_)) + (dice_.one_in(4) ? dice_.below(3) - 1 : 0);
    if (each <= 1 && dice_.one_in(2)) return "T i = id; " + body;
    return fmt::format(
        fmt::runtime(dice_.pick<const char*>(
            {"for (T i = id; i < n; i += all) {0}", "for (T i = id; i + {2} <= n; i += all) {0}",
             "for (T i = id + {2}; i < n; i += all) {0}",
             "for (int i = n - 1 - id; i >= 0; i -= all) {0}",
             "for (T i = id; i < n; i += all) {{ if (i == {2}) break; {0} }}",
             "for (T i = id; ; i += all) {{ if (i >= n) return; {0} }}",
             "T i = id; do {{ {0} i += all; }} while (i < n);",
             "for (T i = id * {1}; i != id * {1} + {1}; ++i) {0}",
             "for (int k = 0; k < {1}; ++k) {{ T i = id * {1} + k; {0} }}",
             "for (int k = {1}; k-- > 0;) {{ T i = id + k * all; {0} }}",
             R"(for (char k = 127; k != char({1} + 127); ++k) {{
                  T i = (k + 129 & 255) * all + id; {0} }})",
             R"(for (int k = 0; k < {1}; k += 2)
                  for (int j = k; j < k + 2; ++j) {{ T i = j * all + id; {0} }})",
             "for (int i = id * {1}; i < min((int)(id * {1} + {1}), n); ++i) {0}",
             "T i = id; if (i < n) {0} for (i += all; i < n; i += all) {0}",
             "T i = id; for (int k = 1; k < {1}; ++k, i += all) {0} {0}",
             "for (const int* p = in + id; p < in + n; p += all) {{ T i = p - in; {0} }}"})),
        body, each, number());
  }

  Dice& dice_;
  int count_;
  std::int64_t threads_ = 0;
};

class RandomIndices : public FusionTest {};
LANEWISE_ON_TARGETS(RandomIndices, at_width(cpu_automatic, 128), at_width(cpu_automatic, 256),
                    at_width(cpu_automatic, 512));

TEST_P(RandomIndices, FusedEqualsUnfused) {
  const auto [first, last] = fuzz_seeds("0-29");
  int fused_graphs = 0;
  for (std::uint64_t seed = first; seed <= last; ++seed) {
    Dice dice(seed);
    const int count = dice.pick<int>({100, 256, 1000, 4608, 5000});
    IndexWriter writer(dice, count);
    std::vector<LaunchConfig> configs(2 + dice.below(2));
    std::string source;
    for (std::size_t i = 0; i < configs.size(); ++i) {
      const Dim3 block = dice.pick<Dim3>({32, 64, 64, 48, {16, 4}});
      const Dim3 grid = dice.pick<Dim3>(
          {ceil_div(count, block.volume()), ceil_div(count, block.volume()), 1, 4, {3, 2}});
      configs[i] = i > 0 && dice.one_in(2) ? configs[i - 1] : LaunchConfig{grid, block};
      source += writer.kernel(fmt::format("k{}", i), configs[i]);
    }
    SCOPED_TRACE(fmt::format("seed {}, n = {}{}", seed, count, source));
    start_again();
    load(source);
    Buffer<int> in = data(count);
    const Parameter<int> changing = graph->parameter(count);
    const bool changes = dice.one_in(4);
    const Argument size = changes ? Argument(changing) : Argument(count);
    for (std::size_t i = 0; i < configs.size(); ++i) {
      const Buffer<int> out =
          i + 1 == configs.size() || dice.one_in(3) ? data(count) : scratch(count);
      if (dice.one_in(5))
        launch("affine", {ceil_div(count, 64), 64}, out, in, dice.one_in(3) ? count / 2 : count);
      launch(fmt::format("k{}", i), configs[i], out, in, size);
      in = out;
    }
    const auto shrink = [&](const Executable& run) {
      if (changes) run.set(changing, count - 37);
    };
    fused_graphs += fuse(shrink).size() < configs.size();
  }
  fmt::print("{} graphs were fused\n", fused_graphs);
  if (last - first >= 20) EXPECT_GT(fused_graphs, 0);
}

}  // namespace
}  // namespace lanewise::test
