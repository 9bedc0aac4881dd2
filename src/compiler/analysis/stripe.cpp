#include "analysis/stripe.h"

#include <algorithm>

namespace lanewise::analysis {

std::optional<Stripe> Stripe::of(Wide stride, Interval rest, std::int64_t size, Wide divisor) {
  for (const Wide number : {stride, rest.low, rest.high, divisor}) {
    if (magnitude(number) > Wide{1} << 48) return std::nullopt;
  }
  if (size <= 0 || rest.width() < 0) return std::nullopt;
  return Stripe{static_cast<std::int64_t>(stride), static_cast<std::int64_t>(rest.low),
                static_cast<std::int64_t>(rest.high + size), static_cast<std::int64_t>(divisor)};
}

bool meet_in_one_unit(const std::optional<Stripe>& a, const std::optional<Stripe>& b) {
  if (!a || !b || a->stride != b->stride || a->divisor != 1 || b->divisor != 1) return false;
  return a->hull(*b).width() <= std::abs(a->stride);
}

std::optional<Stripe> compose(const std::optional<Stripe>& bytes,
                              const std::optional<Stripe>& elements) {
  if (!bytes || !elements) return std::nullopt;
  if (elements->stride == 1 && elements->divisor == 1 && elements->begin == 0 &&
      elements->end == 1) {
    return bytes;
  }
  if (elements->stride % bytes->divisor != 0) return std::nullopt;
  const Wide first = floor_div(elements->begin, bytes->divisor) * bytes->stride + bytes->begin;
  const Wide last = floor_div(elements->end - 1, bytes->divisor) * bytes->stride + bytes->begin;
  return Stripe::of(Wide{elements->stride / bytes->divisor} * bytes->stride,
                    {std::min(first, last), std::max(first, last)}, bytes->width(),
                    elements->divisor);
}

}  // namespace lanewise::analysis
