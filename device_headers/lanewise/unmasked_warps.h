// The warp functions from before CUDA 9, which work among the lanes that are active.
//
// Many sources define these themselves. Any other function or template that fits a call as well is
// preferred to one that ends in an empty pack.
#pragma once

#define __LW_UNMASKED_SHUFFLE(name, Lane) \
  template <class T, class... None, class = __lanewise::if_none<None...>> \
  __LW_DEVICE auto name(T value, Lane lane, int width = 32, None...) \
      -> decltype(name##_sync(0, value, lane)) { \
    return name##_sync(__activemask(), value, lane, width); \
  }
#define __LW_UNMASKED_VOTE(Result, name) \
  template <class... None, class = __lanewise::if_none<None...>> \
  __LW_DEVICE Result name(int predicate, None...) { \
    return name##_sync(__activemask(), predicate); \
  }

namespace __lanewise {
template <class... Ts>
using if_none = typename enable_if<sizeof...(Ts) == 0, void>::type;
}

__LW_UNMASKED_SHUFFLE(__shfl, int)
__LW_UNMASKED_SHUFFLE(__shfl_up, unsigned)
__LW_UNMASKED_SHUFFLE(__shfl_down, unsigned)
__LW_UNMASKED_SHUFFLE(__shfl_xor, int)
__LW_UNMASKED_VOTE(int, __all)
__LW_UNMASKED_VOTE(int, __any)
__LW_UNMASKED_VOTE(unsigned, __ballot)
