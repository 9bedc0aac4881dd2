// Loads and stores with cache hints, and address spaces.
#pragma once

namespace __lanewise {

// Moves a whole T in one volatile access, which bypasses the caches that are not coherent.
template <class T>
__LW_DEVICE T load_coherent(const T* address) {
  if constexpr (__is_scalar(T)) {
    return *static_cast<const volatile T*>(address);
  } else if constexpr (alignof(T) >= 4 && sizeof(T) == alignof(T)) {
    using Words = vector<unsigned, sizeof(T) / 4>;
    const Words words = *reinterpret_cast<const volatile Words*>(address);
    return __builtin_bit_cast(T, words);
  } else {
    static_assert(sizeof(T) <= 2, "this type cannot be loaded in one access");
    using Bits = decltype(__builtin_choose_expr(sizeof(T) == 1, char(), short()));
    return __builtin_bit_cast(T, load_coherent(reinterpret_cast<const Bits*>(address)));
  }
}

}  // namespace __lanewise

// Hints that only concern speed are dropped.
#define __LW_HINTED_LOAD(name, value) \
  template <class T> \
  __LW_DEVICE T name(const T* address) { \
    return value; \
  }
#define __LW_HINTED_STORE(name) \
  template <class T> \
  __LW_DEVICE void name(T* address, typename __lanewise::enable_if<true, T>::type value) { \
    *address = value; \
  }

__LW_HINTED_LOAD(__ldg, *address)
__LW_HINTED_LOAD(__ldca, *address)
__LW_HINTED_LOAD(__ldcs, *address)
__LW_HINTED_LOAD(__ldlu, *address)
__LW_HINTED_LOAD(__ldcg, __lanewise::load_coherent(address))
__LW_HINTED_LOAD(__ldcv, __lanewise::load_coherent(address))
__LW_HINTED_STORE(__stwb)
__LW_HINTED_STORE(__stcg)
__LW_HINTED_STORE(__stcs)
__LW_HINTED_STORE(__stwt)

#define __LW_ADDRESS_SPACE(Name, name, nvvm_name, number) \
  __LW_DEVICE unsigned __is##Name(const void* p) { return __nvvm_isspacep_##nvvm_name(p); } \
  __LW_DEVICE size_t __cvta_generic_to_##name(const void* p) { \
    return size_t((const void __attribute__((address_space(number)))*)p); \
  } \
  __LW_DEVICE void* __cvta_##name##_to_generic(size_t p) { \
    return (void*)(void __attribute__((address_space(number)))*)p; \
  }

__LW_ADDRESS_SPACE(Global, global, global, 1)
__LW_ADDRESS_SPACE(Shared, shared, shared, 3)
__LW_ADDRESS_SPACE(Constant, constant, const, 4)
__LW_ADDRESS_SPACE(Local, local, local, 5)
