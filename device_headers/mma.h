// Warp matrix functions. They call Clang's built-ins, which the GPU runs on its tensor cores.
#pragma once

#include <cuda_bf16.h>

// The host's pass reads kernels too, whatever GPU they are meant for.
#ifdef __CUDA_ARCH__
#define __LW_MMA_ARCH __CUDA_ARCH__
#else
#define __LW_MMA_ARCH 900
#endif

namespace nvcuda::wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major, mem_col_major };

namespace precision {
struct tf32;
}

namespace experimental {
namespace precision {
struct u4;
struct s4;
struct b1;
}  // namespace precision
enum bmmaBitOp {
  bmmaBitOpXOR = 1,
#if __LW_MMA_ARCH >= 800
  bmmaBitOpAND
#endif
};
enum bmmaAccumulateOp { bmmaAccumulateOpPOPC = 1 };
}  // namespace experimental

template <class Use, int m, int n, int k, class T, class Layout = void>
class fragment;

// To nearest, with ties away from zero.
__LW_DEVICE float __float_to_tf32(float x) {
  return __builtin_bit_cast(float, __nvvm_f2tf32_rna(x));
}

template <class T>
struct helper_traits {
  using element_type = T;
  using storage_element_type = T;
  using fill_argument_type = T;
};
template <>
struct helper_traits<precision::tf32> : helper_traits<float> {
  using element_type = precision::tf32;
};

template <>
struct helper_traits<experimental::precision::u4> : helper_traits<unsigned> {
  using element_type = experimental::precision::u4;
};
template <>
struct helper_traits<experimental::precision::s4> : helper_traits<int> {
  using element_type = experimental::precision::s4;
};
template <>
struct helper_traits<experimental::precision::b1> : helper_traits<unsigned> {
  using element_type = experimental::precision::b1;
};

// One thread's share of a matrix. Elements of less than a byte are packed.
template <class T, int count, int stored = count>
struct alignas(8) __share {
  using element_type = T;
  using storage_element_type = typename helper_traits<T>::storage_element_type;
  static constexpr int num_elements = count;
  static constexpr int num_storage_elements = stored;

  storage_element_type x[stored];
};

template <class T, int count>
__LW_DEVICE void fill_fragment(__share<T, count>& to,
                               const typename helper_traits<T>::fill_argument_type& value) {
#pragma unroll
  for (int i = 0; i < count; ++i) to.x[i] = value;
}

template <class T, int count, typename __lanewise::enable_if<(count > 1), int>::type = 0>
__LW_DEVICE void fill_fragment(__share<T, count, 1>& to,
                               const typename helper_traits<T>::fill_argument_type& value) {
  constexpr unsigned mask = (1u << 32 / count) - 1;
  to.x[0] = (value & mask) * (~0u / mask);
}

// The built-ins take their layouts as constants, and their data as arrays of Word.
#define __LW_FACTOR(Use, m, n, k, T, Layout, count, Word, load) \
  template <> \
  class fragment<Use, m, n, k, T, Layout> : public __share<T, count> {}; \
  __LW_DEVICE void load_matrix_sync(fragment<Use, m, n, k, T, Layout>& to, \
                                    const helper_traits<T>::storage_element_type* from, \
                                    unsigned stride) { \
    load((Word*)to.x, (const Word*)from, stride, __is_same(Layout, col_major)); \
  }

#define __LW_FACTORS(m, n, k, T, a_count, b_count, Word, prefix, suffix) \
  __LW_FACTOR(matrix_a, m, n, k, T, row_major, a_count, Word, prefix##_ld_a##suffix) \
  __LW_FACTOR(matrix_a, m, n, k, T, col_major, a_count, Word, prefix##_ld_a##suffix) \
  __LW_FACTOR(matrix_b, m, n, k, T, row_major, b_count, Word, prefix##_ld_b##suffix) \
  __LW_FACTOR(matrix_b, m, n, k, T, col_major, b_count, Word, prefix##_ld_b##suffix)

#define __LW_ACCUMULATOR(m, n, k, T, Word, load, store) \
  template <> \
  class fragment<accumulator, m, n, k, T> : public __share<T, m * n / 32> {}; \
  __LW_DEVICE void load_matrix_sync(fragment<accumulator, m, n, k, T>& to, const T* from, \
                                    unsigned stride, layout_t layout) { \
    if (layout == mem_row_major) return load((Word*)to.x, (const Word*)from, stride, 0); \
    load((Word*)to.x, (const Word*)from, stride, 1); \
  } \
  __LW_DEVICE void store_matrix_sync(T* to, const fragment<accumulator, m, n, k, T>& from, \
                                     unsigned stride, layout_t layout) { \
    if (layout == mem_row_major) return store((Word*)to, (Word*)from.x, stride, 0); \
    store((Word*)to, (Word*)from.x, stride, 1); \
  }

// Declares mma_sync, with any further parameters.
#define __LW_MMA_SYNC(m, n, k, T, D, C, ...) \
  template <class LayoutA, class LayoutB> \
  __LW_DEVICE void mma_sync(fragment<accumulator, m, n, k, D>& d, \
                            const fragment<matrix_a, m, n, k, T, LayoutA>& a, \
                            const fragment<matrix_b, m, n, k, T, LayoutB>& b, \
                            const fragment<accumulator, m, n, k, C>& c, ##__VA_ARGS__)
#define __LW_OPERANDS(T, D, C) \
  (D*)d.x, (const T*)a.x, (const T*)b.x, (const C*)c.x, \
      2 * __is_same(LayoutA, col_major) + __is_same(LayoutB, col_major)

#define __LW_FLOAT_PRODUCT(m, n, k, T, Word, D, DWord, C, CWord, product) \
  __LW_MMA_SYNC(m, n, k, T, D, C) { product(__LW_OPERANDS(Word, DWord, CWord), 0); }

#define __LW_HALVES(m, n, prefix) \
  __LW_FACTORS(m, n, 16, __half, 16, 16, int, prefix, ) \
  __LW_ACCUMULATOR(m, n, 16, __half, int, prefix##_ld_c_f16, prefix##_st_c_f16) \
  __LW_ACCUMULATOR(m, n, 16, float, float, prefix##_ld_c_f32, prefix##_st_c_f32) \
  __LW_FLOAT_PRODUCT(m, n, 16, __half, int, __half, int, __half, int, prefix##_mma_f16f16) \
  __LW_FLOAT_PRODUCT(m, n, 16, __half, int, __half, int, float, float, prefix##_mma_f16f32) \
  __LW_FLOAT_PRODUCT(m, n, 16, __half, int, float, float, __half, int, prefix##_mma_f32f16) \
  __LW_FLOAT_PRODUCT(m, n, 16, __half, int, float, float, float, float, prefix##_mma_f32f32)

#define __LW_BYTES(m, n, T, prefix, suffix) \
  __LW_FACTORS(m, n, 16, T, m / 2, n / 2, int, prefix, suffix) \
  __LW_MMA_SYNC(m, n, 16, T, int, int, bool saturate = false) { \
    if (saturate) return prefix##_mma##suffix(__LW_OPERANDS(int, int, int), 1); \
    prefix##_mma##suffix(__LW_OPERANDS(int, int, int), 0); \
  }

#define __LW_INTEGERS(m, n, prefix) \
  __LW_ACCUMULATOR(m, n, 16, int, int, prefix##_ld_c, prefix##_st_c_i32) \
  __LW_BYTES(m, n, signed char, prefix, _s8) \
  __LW_BYTES(m, n, unsigned char, prefix, _u8)

#define __LW_BFLOATS(m, n, prefix) \
  __LW_FACTORS(m, n, 16, __nv_bfloat16, m / 2, n / 2, int, prefix, ) \
  __LW_FLOAT_PRODUCT(m, n, 16, __nv_bfloat16, int, float, float, float, float, prefix##_mma_f32)

// These have one layout each, and one word for each thread.
#define __LW_PACKED_FACTOR(Use, k, T, Layout, load) \
  template <> \
  class fragment<Use, 8, 8, k, experimental::precision::T, Layout> \
      : public __share<experimental::precision::T, k / 4, 1> {}; \
  __LW_DEVICE void load_matrix_sync( \
      fragment<Use, 8, 8, k, experimental::precision::T, Layout>& to, const void* from, \
      unsigned stride) { \
    load((int*)to.x, (const int*)from, stride, __is_same(Layout, col_major)); \
  }

#define __LW_PACKED_FACTORS(k, T, prefix) \
  __LW_PACKED_FACTOR(matrix_a, k, T, row_major, prefix##_ld_a_##T) \
  __LW_PACKED_FACTOR(matrix_b, k, T, col_major, prefix##_ld_b_##T)

#define __LW_NIBBLES(T) \
  __LW_PACKED_FACTORS(32, T, __imma_m8n8k32) \
  __LW_MMA_SYNC(8, 8, 32, experimental::precision::T, int, int, bool saturate = false) { \
    if (saturate) return __imma_m8n8k32_mma_##T(__LW_OPERANDS(int, int, int), 1); \
    __imma_m8n8k32_mma_##T(__LW_OPERANDS(int, int, int), 0); \
  }

#if __LW_MMA_ARCH >= 700
__LW_HALVES(16, 16, __hmma_m16n16k16)
__LW_HALVES(32, 8, __hmma_m32n8k16)
__LW_HALVES(8, 32, __hmma_m8n32k16)
#endif

#if __LW_MMA_ARCH >= 720
__LW_INTEGERS(16, 16, __imma_m16n16k16)
__LW_INTEGERS(32, 8, __imma_m32n8k16)
__LW_INTEGERS(8, 32, __imma_m8n32k16)
#endif

#if __LW_MMA_ARCH >= 750
__LW_ACCUMULATOR(8, 8, 32, int, int, __imma_m8n8k32_ld_c, __imma_m8n8k32_st_c_i32)
__LW_NIBBLES(s4)
__LW_NIBBLES(u4)

__LW_ACCUMULATOR(8, 8, 128, int, int, __bmma_m8n8k128_ld_c, __bmma_m8n8k128_st_c_i32)
__LW_PACKED_FACTORS(128, b1, __bmma_m8n8k128)

template <class LayoutA, class LayoutB>
__LW_DEVICE void bmma_sync(
    fragment<accumulator, 8, 8, 128, int>& d,
    const fragment<matrix_a, 8, 8, 128, experimental::precision::b1, LayoutA>& a,
    const fragment<matrix_b, 8, 8, 128, experimental::precision::b1, LayoutB>& b,
    const fragment<accumulator, 8, 8, 128, int>& c,
    [[maybe_unused]] experimental::bmmaBitOp operation = experimental::bmmaBitOpXOR,
    experimental::bmmaAccumulateOp = experimental::bmmaAccumulateOpPOPC) {
#if __LW_MMA_ARCH >= 800
  if (operation == experimental::bmmaBitOpAND) {
    return __bmma_m8n8k128_mma_and_popc_b1(__LW_OPERANDS(int, int, int));
  }
#endif
  __bmma_m8n8k128_mma_xor_popc_b1(__LW_OPERANDS(int, int, int));
}
#endif

#if __LW_MMA_ARCH >= 800
__LW_BFLOATS(16, 16, __mma_bf16_m16n16k16)
__LW_BFLOATS(32, 8, __mma_bf16_m32n8k16)
__LW_BFLOATS(8, 32, __mma_bf16_m8n32k16)

__LW_FACTORS(16, 16, 8, precision::tf32, 4, 4, int, __mma_tf32_m16n16k8, )
__LW_ACCUMULATOR(16, 16, 8, float, float, __mma_tf32_m16n16k8_ld_c, __mma_m16n16k8_st_c_f32)
__LW_FLOAT_PRODUCT(16, 16, 8, precision::tf32, int, float, float, float, float,
                   __mma_tf32_m16n16k8_mma_f32)

__LW_FACTORS(8, 8, 4, double, 1, 1, double, __dmma_m8n8k4, )
__LW_ACCUMULATOR(8, 8, 4, double, double, __dmma_m8n8k4_ld_c, __dmma_m8n8k4_st_c_f64)
__LW_FLOAT_PRODUCT(8, 8, 4, double, double, double, double, double, double, __dmma_m8n8k4_mma_f64)
#endif

}  // namespace nvcuda::wmma
