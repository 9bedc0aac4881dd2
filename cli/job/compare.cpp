#include "job/compare.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <complex>
#include <cstring>
#include <type_traits>

namespace lanewise::cli {
namespace {

struct Tolerance {
  double relative, absolute;

  template <class T>
  bool accepts(T got, T want) const {
    if constexpr (std::is_floating_point_v<T>) {
      if (std::isfinite(got) && std::isfinite(want)) {
        return std::abs(double{got} - want) <= absolute + relative * std::abs(want);
      }
      if (std::isnan(got) && std::isnan(want)) return true;
    }
    return got == want;
  }

  // Distances are in the plane, so a part that is nearly zero needs no tolerance of its own.
  template <class T>
  bool accepts(std::complex<T> got, std::complex<T> want) const {
    const double distance = std::abs(std::complex<double>(got) - std::complex<double>(want));
    if (std::isfinite(distance))
      return distance <= absolute + std::abs(relative * std::complex<double>(want));
    return accepts(got.real(), want.real()) && accepts(got.imag(), want.imag());
  }
};

std::string show(auto number) { return fmt::to_string(number); }

template <class T>
std::string show(std::complex<T> number) {
  return fmt::format("{}{:+}j", number.real(), number.imag());
}

template <class Stored, class Shown = Stored>
std::optional<std::string> compare_as(const Array& got, const Array& want, Tolerance tolerance) {
  auto at = [](const Array& array, std::size_t index) {
    Stored value;
    std::memcpy(&value, &array.data[index * sizeof value], sizeof value);
    return static_cast<Shown>(value);
  };
  std::size_t wrong = 0;
  std::size_t first = 0;
  for (std::size_t i = 0; i < got.layout.count(); ++i) {
    if (!tolerance.accepts(at(got, i), at(want, i)) && wrong++ == 0) first = i;
  }
  if (wrong == 0) return std::nullopt;
  return fmt::format("{} of {} elements differ; the first, at [{}], is {}, expected {}", wrong,
                     got.layout.count(), fmt::join(got.layout.coordinates(first), ", "),
                     show(at(got, first)), show(at(want, first)));
}

template <class Signed>
std::optional<std::string> compare_integers(const Array& got, const Array& want) {
  if (got.layout.type().kind == 'i') return compare_as<Signed>(got, want, {});
  return compare_as<std::make_unsigned_t<Signed>>(got, want, {});
}

}  // namespace

std::optional<std::string> describe_difference(const Array& got, const Array& want, double rtol,
                                               double atol) {
  const DataType& type = got.layout.type();
  if (type.kind == 'f') {
    if (type.size == 2) return compare_as<_Float16, float>(got, want, {rtol, atol});
    if (type.size == 4) return compare_as<float>(got, want, {rtol, atol});
    return compare_as<double>(got, want, {rtol, atol});
  }
  if (type.kind == 'c') {
    if (type.size == 8) return compare_as<std::complex<float>>(got, want, {rtol, atol});
    return compare_as<std::complex<double>>(got, want, {rtol, atol});
  }
  if (type.size == 1) return compare_integers<std::int8_t>(got, want);
  if (type.size == 2) return compare_integers<std::int16_t>(got, want);
  if (type.size == 4) return compare_integers<std::int32_t>(got, want);
  return compare_integers<std::int64_t>(got, want);
}

}  // namespace lanewise::cli
