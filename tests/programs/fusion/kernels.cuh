#pragma once

// What random_program.cu draws from. Each result is chaotic, so that a wrong bit does not fade.

struct Shape {
  int width, height;
};
struct Fields {
  float *to, *from;
  Shape shape;
};
struct Settings {
  Shape shape;
  float gain;
  const float* table;
};
__constant__ Settings settings;
__device__ unsigned total;

__device__ inline float wrap(float x) { return x * 3.7f - floorf(x * 3.7f); }
__device__ inline int thread_x() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline int thread_y() { return blockIdx.y * blockDim.y + threadIdx.y; }

__global__ void seed_values(float* to, int n, unsigned seed) {
  const int i = thread_x();
  if (i < n) to[i] = ((i + seed) * 2654435761u >> 8) * 0x1p-24f;
}

__global__ void blend(float* to, const float* a, const float* b, float weight, int n) {
  const int i = thread_x();
  if (i < n) to[i] = wrap(weight * a[i] + b[i]);
}

__global__ void add_strided(float* to, const float* from, int n, int turn) {
  for (int i = thread_x(); i < n; i += gridDim.x * blockDim.x)
    to[i] = wrap(to[i] + from[i] * (turn % 7));
}

__global__ void add_optional(float* to, const float* from, const float* bias, int n) {
  const int i = thread_x();
  if (i >= n) return;
  const float* own = bias ? bias + i : nullptr;
  to[i] = wrap(from[i] + (own ? *own : 0.25f));
}

__global__ void shift(float* to, const float* from, int distance, int n) {
  const int i = thread_x();
  if (i < n) to[i] = wrap(from[(i + distance) % n] + 0.5f * from[i]);
}

__global__ void gather(float* to, const float* from, const float* where, int n) {
  const int i = thread_x();
  if (i < n) to[i] = wrap(from[min(unsigned(fabsf(where[i]) * n), n - 1u)]);
}

__global__ void smooth_clamped(Fields f) {
  const int x = thread_x(), y = thread_y(), w = f.shape.width, h = f.shape.height;
  if (x >= w || y >= h) return;
  const auto at = [&](int x, int y) {
    return f.from[min(max(y, 0), h - 1) * w + min(max(x, 0), w - 1)];
  };
  f.to[y * w + x] = wrap(at(x - 1, y) + at(x + 2, y) + at(x, y - 2) + at(x, y + 1));
}

__global__ void smooth_interior(float* to, const float* from) {
  const int x = thread_x() + 1, y = thread_y() + 1, w = settings.shape.width, i = y * w + x;
  if (x < w - 1 && y < settings.shape.height - 1)
    to[i] = wrap(settings.gain * (from[i - 1] + from[i + 1]) + from[i - w] - from[i + w]);
}

__global__ void add_difference(float* to, const float* from, Shape shape, int step) {
  const int i = thread_x(), other = i + step;
  if (i < shape.width * shape.height && other >= 0 && other < shape.width * shape.height)
    to[i] = wrap(to[i] + from[other] - 0.5f * from[i]);
}

__global__ void mirror_edges(float* field, Shape shape, bool is_periodic) {
  const int i = thread_x(), w = shape.width, h = shape.height;
  if (i >= 1 && i < w - 1) {
    field[i] = field[(is_periodic ? h - 2 : 1) * w + i];
    field[(h - 1) * w + i] = field[(is_periodic ? 1 : h - 2) * w + i];
  }
  if (i >= 1 && i < h - 1) {
    field[i * w] = field[i * w + 1];
    field[i * w + w - 1] = field[i * w + w - 2];
  }
}

__global__ void look_up(float* to, int n) {
  const int i = thread_x();
  if (i < n) to[i] = wrap(to[i] + settings.table[i]);
}

__global__ void transpose(float* to, const float* from, Shape shape) {
  __shared__ float tile[16][17];
  const int x = thread_x(), y = thread_y();
  if (x < shape.width && y < shape.height)
    tile[threadIdx.y][threadIdx.x] = from[y * shape.width + x];
  __syncthreads();
  const int row = blockIdx.x * 16 + threadIdx.y, column = blockIdx.y * 16 + threadIdx.x;
  if (row < shape.width && column < shape.height)
    to[row * shape.height + column] = tile[threadIdx.x][threadIdx.y];
}

__global__ void sum_blocks(float* sums, const float* from, int n) {
  __shared__ float part[128];
  part[threadIdx.x] = thread_x() < n ? from[thread_x()] : 0;
  for (int gap = 64; gap > 0; gap /= 2) {
    __syncthreads();
    if (threadIdx.x < gap) part[threadIdx.x] += part[threadIdx.x + gap];
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = wrap(part[0]);
}

__global__ void count_large(const float* from, int n) {
  if (thread_x() < n && from[thread_x()] > 0.5f) atomicAdd(&total, 1u);
}

__global__ void scale_by_first(float* to, const float* factor, int n) {
  if (thread_x() < n) to[thread_x()] = wrap(to[thread_x()] * (1 + *factor));
}

__global__ void inject(float* to, int place, float amount) {
  to[place] = wrap(to[place] + amount + total % 16);
}
