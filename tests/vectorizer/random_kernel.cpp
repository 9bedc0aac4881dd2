#include "random_kernel.h"

#include <algorithm>
#include <array>
#include <random>

#include <fmt/format.h>
#include "kernel_grammar.h"

namespace lanewise::test {
namespace {

class Generator {
 public:
  explicit Generator(std::uint64_t seed) : seed_(seed), random_(seed) {}

  RandomKernel run() {
    const std::array<Dim3, 17> blocks{Dim3{32},  {64},      {128},    {256},   {96},     {33},
                                      {100},     {7, 5, 3}, {16, 16}, {32, 8}, {32, 32}, {8, 8},
                                      {8, 8, 2}, {12, 8},   {1, 64},  {20, 6}, {3}};
    RandomKernel kernel{
        .seed = seed_, .grid = {1 + below(4), 1 + below(2)}, .block = blocks[below(blocks.size())]};
    // These end in a partial tile of any length.
    if (below(4) == 0) kernel.block = {1 + below(70), 1 + below(3)};
    kernel.n = int(below(kernel.grid.volume() * kernel.block.volume() + 40));
    kernel.width = below(2) ? 1 << below(9) : 1 + int(below(300));
    extra_ = below(2) ? 'R' : kernel.block.volume() % 32 == 0 ? 'W' : 'P';

    const bool has_barriers = below(2);
    if (has_barriers) text_ += "tile[t] = v0; marks[t] = t; __syncthreads();\n";
    if (extra_ == 'R' && below(3) == 0) text_ += "if (i >= n) return;\n";
    for (int statement = 0; statement < 3; ++statement) {
      expand(has_barriers ? 'B' : below(3) ? 'S' : 'X', 2 + int(below(3)), "t");
      text_ += '\n';
    }
    kernel.statements = text_;
    return kernel;
  }

 private:
  std::int64_t below(std::uint64_t limit) { return std::int64_t(random_() % limit); }

  static bool is_expression(char symbol) {
    return expression_rules.find(symbol) != std::string_view::npos;
  }

  void expand(char symbol, int depth, std::string counter) {
    if (symbol == 'X') symbol = extra_;
    if (symbol == 'Z') symbol = extra_ == 'R' ? 'R' : 'T';
    const auto& [leaves, productions] = rule_for(symbol);
    const std::string_view production =
        productions[below(depth > 0 ? productions.size() : std::min(leaves, productions.size()))];
    const std::string name = "n" + std::to_string(names_++);
    if (is_expression(symbol)) text_ += '(';
    for (std::size_t at = 0; at < production.size(); ++at) {
      switch (production[at]) {
        case '$': {
          const char next = production[++at];
          const bool starts_expression = is_expression(next) && !is_expression(symbol);
          expand(next, starts_expression ? int(below(max_expression_depth + 1)) : depth - 1,
                 counter);
          break;
        }
        case '#':
          text_ += std::to_string(below(10));
          break;
        case '@':
          text_ += name;
          break;
        case '\\':
          text_ += counter;
          break;
        case '`':
          counter = name;
          break;
        default:
          text_ += production[at];
      }
    }
    if (is_expression(symbol)) text_ += ')';
  }

  std::uint64_t seed_;
  std::mt19937_64 random_;
  std::string text_;
  int names_ = 0;
  char extra_ = 'R';
};

}  // namespace

std::string RandomKernel::describe() const {
  return fmt::format("seed {}, grid {}x{}, block {}x{}x{}, n {}, width {}\n{}", seed, grid.x,
                     grid.y, block.x, block.y, block.z, n, width, statements);
}

std::string RandomKernel::definitions() const {
  return std::string(kernel_prologue).append(statements).append(kernel_epilogue);
}

RandomKernel make_random_kernel(std::uint64_t seed) { return Generator(seed).run(); }

}  // namespace lanewise::test
