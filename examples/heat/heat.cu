// Heat spreading through a plate whose edges keep their temperatures. A rank holds `rows` rows of
// it, between a copy of the row above and a copy of the row below.

// Hot and cold squares. The first and last rank's outer rows are the plate's edges.
__global__ void start(int width, int rows, int first_row, float* plate) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= rows + 2) return;
  plate[size_t(y) * width + x] = (x / 24 + (first_row + y) / 24) % 2 ? 90.0f : 10.0f;
}

__global__ void step(int width, int rows, const float* before, float* after) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y + 1;
  if (x < 1 || x >= width - 1 || y > rows) return;
  size_t i = size_t(y) * width + x;
  float around = (before[i - 1] + before[i + 1]) + (before[i - width] + before[i + width]);
  after[i] = before[i] + 0.2f * (around - 4.0f * before[i]);
}

// Unlike a sum, a maximum does not depend on how the plate is divided.
__global__ void measure_change(int width, int rows, const float* before, const float* after,
                               float* largest) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y + 1;
  size_t i = size_t(y) * width + x;
  float change = x < width && y <= rows ? fabsf(after[i] - before[i]) : 0.0f;
  for (int distance = 16; distance > 0; distance /= 2) {
    change = fmaxf(change, __shfl_xor_sync(0xffffffff, change, distance));
  }
  // Positive floats are ordered as their bits are.
  if (threadIdx.x % 32 == 0) atomicMax(reinterpret_cast<int*>(largest), __float_as_int(change));
}
