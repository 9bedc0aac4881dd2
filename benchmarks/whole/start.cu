// The least that a program does: it allocates, launches, copies back and frees.
__global__ void answer(int* p) { *p = 42; }

int main() {
  int *p, value = 0;
  cudaMalloc(&p, sizeof value);
  answer<<<1, 1>>>(p);
  cudaMemcpy(&value, p, sizeof value, cudaMemcpyDeviceToHost);
  cudaFree(p);
  return value != 42;
}
