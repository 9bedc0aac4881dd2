// The operators of reductions and scans.
#pragma once

namespace cooperative_groups {

#define __LW_GROUP_OPERATOR(name, result) \
  template <class T> \
  struct name { \
    __LW_DEVICE T operator()(T a, T b) const { return result; } \
  };

__LW_GROUP_OPERATOR(plus, a + b)
__LW_GROUP_OPERATOR(less, b < a ? b : a)
__LW_GROUP_OPERATOR(greater, a < b ? b : a)
__LW_GROUP_OPERATOR(bit_and, a& b)
__LW_GROUP_OPERATOR(bit_or, a | b)
__LW_GROUP_OPERATOR(bit_xor, a ^ b)
#undef __LW_GROUP_OPERATOR

namespace details {

template <class Operator, class T>
using result_of = __remove_cvref(decltype((*static_cast<Operator*>(nullptr))(
    *static_cast<T*>(nullptr), *static_cast<T*>(nullptr))));

// cuda::memory_order_relaxed, found through the class so that libcu++ need not be included.
template <class Result, class Class, class Order>
__device__ Order order_of(Result (Class::*load)(Order) const noexcept);
template <class Atomic>
__LW_DEVICE auto relaxed(Atomic&) {
  return decltype(order_of(&Atomic::load))(__ATOMIC_RELAXED);
}

template <class Atomic, class T, class Operator>
__LW_DEVICE T fetch_and_combine(Atomic& total, T value, Operator& combine) {
  const auto order = relaxed(total);
  if constexpr (__is_same(Operator, plus<T>) && __is_arithmetic(T)) {
    return total.fetch_add(value, order);
  } else {
    auto old = total.load(order);
    while (!total.compare_exchange_weak(old, combine(old, value), order)) {
    }
    return old;
  }
}

}  // namespace details
}  // namespace cooperative_groups
