// The __nv_atomic_ functions, which take a memory order and a scope. Each is a relaxed access
// between the fences that its order needs, because NVPTX drops the order of most atomic
// instructions.
#pragma once

enum {
  __NV_ATOMIC_RELAXED,
  __NV_ATOMIC_CONSUME,
  __NV_ATOMIC_ACQUIRE,
  __NV_ATOMIC_RELEASE,
  __NV_ATOMIC_ACQ_REL,
  __NV_ATOMIC_SEQ_CST
};

enum {
  __NV_THREAD_SCOPE_THREAD,
  __NV_THREAD_SCOPE_BLOCK,
  __NV_THREAD_SCOPE_CLUSTER,
  __NV_THREAD_SCOPE_DEVICE,
  __NV_THREAD_SCOPE_SYSTEM
};

// Thread and cluster count as the next wider scope.
#define __LW_BY_SCOPE(in_block, in_device, in_system) \
  (scope <= __NV_THREAD_SCOPE_BLOCK    ? in_block \
   : scope <= __NV_THREAD_SCOPE_DEVICE ? in_device \
                                       : in_system)
#define __LW_SCOPED_ATOMIC(operation, ...) \
  __LW_BY_SCOPE(__lanewise_atomic(operation, "block", __VA_ARGS__), \
                __lanewise_atomic(operation, "device", __VA_ARGS__), \
                __lanewise_atomic(operation, "", __VA_ARGS__))
#define __LW_ORDER_AND_SCOPE int order, int scope = __NV_THREAD_SCOPE_SYSTEM

__LW_DEVICE void __nv_atomic_thread_fence(__LW_ORDER_AND_SCOPE) {
  if (order == __NV_ATOMIC_RELAXED) return;
  if (order == __NV_ATOMIC_SEQ_CST) {
    __LW_BY_SCOPE(__nvvm_membar_cta(), __nvvm_membar_gl(), __nvvm_membar_sys());
  } else if (scope <= __NV_THREAD_SCOPE_BLOCK) {
    asm volatile("fence.acq_rel.cta;" ::: "memory");
  } else if (scope <= __NV_THREAD_SCOPE_DEVICE) {
    asm volatile("fence.acq_rel.gpu;" ::: "memory");
  } else {
    asm volatile("fence.acq_rel.sys;" ::: "memory");
  }
}

namespace __lanewise {

// Keeps a value out of the deduction of T.
template <class T>
using same = typename enable_if<true, T>::type;

__LW_DEVICE void fence_before(int order, int scope) {
  if (order >= __NV_ATOMIC_RELEASE) __nv_atomic_thread_fence(order, scope);
}
__LW_DEVICE void fence_after(int order, int scope) {
  if (order == __NV_ATOMIC_RELAXED || order == __NV_ATOMIC_RELEASE) return;
  __nv_atomic_thread_fence(__NV_ATOMIC_ACQUIRE, scope);
}

template <int bytes>
using integer_of = decltype(__builtin_choose_expr(
    bytes == 1, char(),
    __builtin_choose_expr(bytes == 2, short(), __builtin_choose_expr(bytes == 4, int(), long()))));

template <class T>
constexpr bool is_atomic_integer = __is_integral(T) && (sizeof(T) == 4 || sizeof(T) == 8);

}  // namespace __lanewise

// Declares Word, the integer as which a T moves in one access.
#define __LW_ATOMIC_WORD(T) \
  using Word = __lanewise::integer_of<sizeof(T)>; \
  static_assert(sizeof(Word) == sizeof(T), "an atomic object must have 1, 2, 4 or 8 bytes")

template <class T>
__LW_DEVICE T __nv_atomic_load_n(const T* address, __LW_ORDER_AND_SCOPE) {
  __LW_ATOMIC_WORD(T);
  __lanewise::fence_before(order, scope);
  const Word word = __atomic_load_n((const Word*)address, __ATOMIC_RELAXED);
  __lanewise::fence_after(order, scope);
  return __builtin_bit_cast(T, word);
}

template <class T>
__LW_DEVICE void __nv_atomic_store_n(T* address, __lanewise::same<T> value, __LW_ORDER_AND_SCOPE) {
  __LW_ATOMIC_WORD(T);
  __lanewise::fence_before(order, scope);
  __atomic_store_n((Word*)address, __builtin_bit_cast(Word, value), __ATOMIC_RELAXED);
}

template <class T>
__LW_DEVICE T __nv_atomic_exchange_n(T* address, __lanewise::same<T> value, __LW_ORDER_AND_SCOPE) {
  __LW_ATOMIC_WORD(T);
  __lanewise::fence_before(order, scope);
  const Word old = __LW_SCOPED_ATOMIC("xchg", (Word*)address, __builtin_bit_cast(Word, value));
  __lanewise::fence_after(order, scope);
  return __builtin_bit_cast(T, old);
}

// Even a weak one fails only if the bits differ.
template <class T>
__LW_DEVICE bool __nv_atomic_compare_exchange_n(T* address, T* expected,
                                                __lanewise::same<T> desired, bool /*weak*/,
                                                int success, int failure,
                                                int scope = __NV_THREAD_SCOPE_SYSTEM) {
  __LW_ATOMIC_WORD(T);
  const Word wanted = __builtin_bit_cast(Word, *expected);
  __lanewise::fence_before(failure == __NV_ATOMIC_SEQ_CST ? failure : success, scope);
  const Word old =
      __LW_SCOPED_ATOMIC("cmpxchg", (Word*)address, wanted, __builtin_bit_cast(Word, desired));
  __lanewise::fence_after(failure == __NV_ATOMIC_RELAXED ? success : __NV_ATOMIC_ACQUIRE, scope);
  if (old != wanted) __builtin_memcpy(expected, &old, sizeof old);
  return old == wanted;
}

template <class T>
__LW_DEVICE void __nv_atomic_load(const T* address, T* result, __LW_ORDER_AND_SCOPE) {
  *result = __nv_atomic_load_n(address, order, scope);
}
template <class T>
__LW_DEVICE void __nv_atomic_store(T* address, const T* value, __LW_ORDER_AND_SCOPE) {
  __nv_atomic_store_n(address, *value, order, scope);
}
template <class T>
__LW_DEVICE void __nv_atomic_exchange(T* address, const T* value, T* old, __LW_ORDER_AND_SCOPE) {
  *old = __nv_atomic_exchange_n(address, *value, order, scope);
}
template <class T>
__LW_DEVICE bool __nv_atomic_compare_exchange(T* address, T* expected, const T* desired, bool weak,
                                              int success, int failure,
                                              int scope = __NV_THREAD_SCOPE_SYSTEM) {
  return __nv_atomic_compare_exchange_n(address, expected, *desired, weak, success, failure, scope);
}

// `operation` is for signed integers, and `other` for the types of which `is_other` holds.
#define __LW_ATOMIC_UPDATE(name, operation, is_other, other, other_operand) \
  template <class T> \
  __LW_DEVICE T __nv_atomic_fetch_##name(T* address, __lanewise::same<T> value, \
                                         __LW_ORDER_AND_SCOPE) { \
    static_assert(sizeof(T) >= 4 && (is_other(T) || __lanewise::is_atomic_integer<T>), \
                  "__nv_atomic_fetch_" #name " does not take this type"); \
    __lanewise::fence_before(order, scope); \
    const T old = is_other(T) ? __LW_SCOPED_ATOMIC(other, address, other_operand) \
                              : __LW_SCOPED_ATOMIC(operation, address, value); \
    __lanewise::fence_after(order, scope); \
    return old; \
  } \
  template <class T> \
  __LW_DEVICE void __nv_atomic_##name(T* address, __lanewise::same<T> value, \
                                      __LW_ORDER_AND_SCOPE) { \
    __nv_atomic_fetch_##name(address, value, order, scope); \
  }

__LW_ATOMIC_UPDATE(add, "add", __is_floating_point, "fadd", value)
__LW_ATOMIC_UPDATE(sub, "sub", __is_floating_point, "fadd", -value)
__LW_ATOMIC_UPDATE(min, "min", __is_unsigned, "umin", value)
__LW_ATOMIC_UPDATE(max, "max", __is_unsigned, "umax", value)
__LW_ATOMIC_UPDATE(and, "and", __is_unsigned, "and", value)
__LW_ATOMIC_UPDATE(or, "or", __is_unsigned, "or", value)
__LW_ATOMIC_UPDATE(xor, "xor", __is_unsigned, "xor", value)
