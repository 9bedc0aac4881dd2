// What the code in CuPy's element-wise and reduction kernels may use.
#pragma once

#include <cuda_fp16.h>

#define CUPY_FOR(i, count)                                                          \
  for (ptrdiff_t i = ptrdiff_t(blockIdx.x) * blockDim.x + threadIdx.x; i < (count); \
       i += ptrdiff_t(blockDim.x) * gridDim.x)

// Stored in 16 bits, and a float in arithmetic.
class float16 {
 public:
  float16() = default;
  __device__ float16(float value) : stored_(value) {}
  template <class T>
  explicit __device__ float16(T value) : stored_(static_cast<double>(value)) {}
  __device__ operator float() const { return stored_; }

#define CUPY_ASSIGNMENT(op)                              \
  template <class T>                                     \
  __device__ float16& operator op## = (const T& value) { \
    return *this = float16(float(*this) op value);       \
  }
  CUPY_ASSIGNMENT(+)
  CUPY_ASSIGNMENT(-)
  CUPY_ASSIGNMENT(*)
  CUPY_ASSIGNMENT(/)
#undef CUPY_ASSIGNMENT

 private:
  __half stored_;
};

// Division is several times cheaper with 32 bits.
template <bool is_small>
struct CIndexTypes {
  typedef long long Index;
  typedef unsigned long long Unsigned;
};
template <>
struct CIndexTypes<true> {
  typedef int Index;
  typedef unsigned Unsigned;
};

template <int ndim>
struct CShape {
  ptrdiff_t size;
  ptrdiff_t sizes[ndim];
};

// The coordinates of the element that a thread is at.
template <int axes, bool is_small = false>
class CIndexer {
 public:
  static const int ndim = axes;
  typedef typename CIndexTypes<is_small>::Index index_t;
  typedef index_t Coordinates[axes > 0 ? axes : 1];

  explicit __device__ CIndexer(const CShape<axes>& shape) : shape_(shape) {}

  __device__ ptrdiff_t size() const { return shape_.size; }
  __device__ const Coordinates& get() const { return coordinates_; }

  __device__ void set(ptrdiff_t i) { unravel(i, axes); }
  __device__ void set(ptrdiff_t row, ptrdiff_t column) {
    unravel(row, axes - 1);
    coordinates_[axes - 1] = column;
  }

 private:
  __device__ void unravel(ptrdiff_t i, int count) {
    typedef typename CIndexTypes<is_small>::Unsigned Unsigned;
    Unsigned rest = i;
#pragma unroll
    for (int axis = count - 1; axis > 0; --axis) {
      coordinates_[axis] = rest % Unsigned(shape_.sizes[axis]);
      rest /= Unsigned(shape_.sizes[axis]);
    }
    coordinates_[0] = rest;
  }

  CShape<axes> shape_;
  Coordinates coordinates_;
};

// `last_step` is the last axis's stride in elements, or -1 if only the launch knows it.
template <class T, int axes, bool is_contiguous = false, bool is_small = false, int last_step = -1>
class CArray {
 public:
  static const int ndim = axes;
  static const bool c_contiguous = is_contiguous;
  typedef typename CIndexTypes<is_small>::Index index_t;
  typedef T value_type;

  __device__ T* data() const { return data_; }
  __device__ ptrdiff_t size() const { return shape_.size; }
  __device__ const ptrdiff_t* shape() const { return shape_.sizes; }
  __device__ const ptrdiff_t* strides() const { return strides_; }

  template <class Index>
  __device__ const T& operator[](const Index& index) const {
    return *at(index);
  }
  template <class Index>
  __device__ T& operator[](const Index& index) {
    return *at(index);
  }

 private:
  template <class Int>
  __device__ T* at(const Int* coordinates) const {
    ptrdiff_t offset = 0;
#pragma unroll
    for (int axis = 0; axis < axes; ++axis) {
      const bool is_known = axis == axes - 1 && last_step >= 0;
      offset += (is_known ? last_step * ptrdiff_t(sizeof(T)) : strides_[axis]) * coordinates[axis];
    }
    return reinterpret_cast<T*>(reinterpret_cast<char*>(data_) + offset);
  }

  __device__ T* at(ptrdiff_t i) const {
    if (is_contiguous) return data_ + i;
    CIndexer<axes, is_small> indexer(shape_);
    indexer.set(i);
    return at(indexer.get());
  }

  T* data_;
  CShape<axes> shape_;
  ptrdiff_t strides_[axes];
};
