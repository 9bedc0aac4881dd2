#include <math.h>

#define LANES 32

void mandelbrot(int *counts, int width, int height, float left, float top, float pixel,
                int max_iter) {
#pragma omp parallel for schedule(dynamic)
  for (int py = 0; py < height; py++) {
    float cy = fmaf((float)py, pixel, top);
    for (int first = 0; first < width; first += LANES) {
      float x[LANES] = {0}, y[LANES] = {0};
      int count[LANES] = {0};
      for (int iter = 0, any_inside = 1; iter < max_iter && any_inside; iter++) {
        any_inside = 0;
#pragma omp simd reduction(| : any_inside)
        for (int i = 0; i < LANES; i++) {
          int inside = (count[i] == iter) & (fmaf(x[i], x[i], y[i] * y[i]) <= 4.0f);
          float cx = fmaf((float)(first + i), pixel, left);
          float next_x = fmaf(x[i], x[i], fmaf(-y[i], y[i], cx));
          y[i] = fmaf(2.0f * x[i], y[i], cy);
          x[i] = next_x;
          count[i] += inside;
          any_inside |= inside;
        }
      }
      for (int i = 0; i < LANES && first + i < width; i++) counts[py * width + first + i] = count[i];
    }
  }
}
