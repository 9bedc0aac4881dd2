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

}  // namespace details
}  // namespace cooperative_groups
