#include <math.h>

void matmul_naive(const float *a, const float *b, float *c, int m, int n, int k) {
#pragma omp parallel for
  for (int row = 0; row < m; row++) {
    float sum[n];
    for (int col = 0; col < n; col++) sum[col] = 0.0f;
    for (int p = 0; p < k; p++) {
#pragma omp simd
      for (int col = 0; col < n; col++) sum[col] = fmaf(a[row * k + p], b[p * n + col], sum[col]);
    }
    for (int col = 0; col < n; col++) c[row * n + col] = sum[col];
  }
}
