#include "rand/directions.h"

#include <bit>
#include <cstring>
#include <vector>

#include "client/compiler_process.h"
#include "support/read_file.h"

namespace lanewise::rand {
namespace {

// The tables are SciPy's, and end with their numbers: one row for each dimension, stored by
// columns.
constexpr std::size_t rows = 21201;

std::vector<std::uint64_t> read_table(const char* name, std::size_t columns) {
  const std::string file = read_file(protocol::private_folder() / "sobol" / name);
  std::vector<std::uint64_t> numbers(rows * columns);
  const std::size_t bytes = std::span(numbers).size_bytes();
  if (file.size() < bytes) throw DeviceError(fmt::format("the table {} is cut short", name));
  std::memcpy(numbers.data(), &file[file.size() - bytes], bytes);
  return numbers;
}

template <class Word>
std::vector<Word> compute() {
  constexpr int bits = 8 * sizeof(Word);
  const std::vector<std::uint64_t> polynomials = read_table("poly.npy", 1);
  const std::vector<std::uint64_t> initial = read_table("vinit.npy", 18);
  std::vector<Word> all(std::size_t{most_dimensions} * bits);
  for (std::size_t dimension = 0; dimension < most_dimensions; ++dimension) {
    Word* v = &all[dimension * bits];
    const std::uint64_t polynomial = polynomials[dimension];
    const int degree = std::bit_width(polynomial) - 1;
    for (int i = 0; i < bits; ++i) {
      if (i < degree || degree == 0) {
        v[i] = static_cast<Word>(degree == 0 ? 1 : initial[i * rows + dimension]) << (bits - 1 - i);
        continue;
      }
      v[i] = v[i - degree] >> degree;
      for (int back = 1; back <= degree; ++back) {
        if ((polynomial >> (degree - back) & 1) != 0) v[i] ^= v[i - back];
      }
    }
  }
  return all;
}

}  // namespace

template <class Word>
std::span<const Word> direction_vectors() {
  static const auto& all = *new std::vector<Word>(compute<Word>());
  return all;
}

template std::span<const unsigned> direction_vectors();
template std::span<const unsigned long long> direction_vectors();

}  // namespace lanewise::rand
