// Total variation denoising of a burst of 8-bit photographs (OpenMP version). Each frame minimises
//     TV(u) + lambda / 2 * |u - f|^2
// with the accelerated primal-dual method of Chambolle and Pock, whose step sizes change in every
// iteration. An iteration is two sweeps: one for the dual variable and one for the image.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <iomanip>
#include <iostream>
#include <string>
#include <vector>

static const float kLambda = 8.0f;
static const int kIterations = 150;
static const int kReportEvery = 50;

// Gradient ascent on p, then projection onto the unit disc.
static inline void ascend(float& px, float& py, float gx, float gy, float sigma) {
  const float qx = px + sigma * gx, qy = py + sigma * gy;
  const float norm = std::sqrt(qx * qx + qy * qy);
  const float scale =
      2.0f / (norm + 1.0f + std::fabs(norm - 1.0f));  // 1 / max(1, norm), with no branch
  px = qx * scale;
  py = qy * scale;
}

// Gradients are forward differences, zero across the border.
static void dualStep(float* __restrict px, float* __restrict py, const float* __restrict uBar,
                     float sigma, int width, int height) {
#pragma omp parallel for
  for (int y = 0; y < height; ++y) {
    const int down = y + 1 < height ? width : 0, last = y * width + width - 1;
#pragma omp simd
    for (int i = y * width; i < last; ++i)
      ascend(px[i], py[i], uBar[i + 1] - uBar[i], uBar[i + down] - uBar[i], sigma);
    ascend(px[last], py[last], 0.0f, uBar[last + down] - uBar[last], sigma);
  }
}

static inline void descend(float& u, float& uBar, float div, float f, float tau, float theta) {
  const float uNew = (u + tau * (div + kLambda * f)) / (1.0f + tau * kLambda);
  uBar = uNew + theta * (uNew - u);
  u = uNew;
}

static void primalStep(float* __restrict u, float* __restrict uBar, const float* __restrict px,
                       const float* __restrict py, const float* __restrict f, const float* zeroRow,
                       float tau, float theta, int width, int height) {
#pragma omp parallel for
  for (int y = 0; y < height; ++y) {
    const int row = y * width;
    const float* above = y > 0 ? py + row - width : zeroRow;
    descend(u[row], uBar[row], px[row] + py[row] - above[0], f[row], tau, theta);
#pragma omp simd
    for (int x = 1; x < width; ++x) {
      const int i = row + x;
      descend(u[i], uBar[i], px[i] + py[i] - px[i - 1] - above[x], f[i], tau, theta);
    }
  }
}

static double energy(const float* u, const float* f, int width, int height) {
  double sum = 0.0;
#pragma omp parallel for reduction(+ : sum)
  for (int y = 0; y < height; ++y)
    for (int x = 0; x < width; ++x) {
      const int i = y * width + x;
      const float gx = x + 1 < width ? u[i + 1] - u[i] : 0.0f;
      const float gy = y + 1 < height ? u[i + width] - u[i] : 0.0f;
      const float r = u[i] - f[i];
      sum += std::sqrt(gx * gx + gy * gy) + 0.5f * kLambda * r * r;
    }
  return sum;
}

static uint32_t mix(uint32_t x) {
  x = (x ^ (x >> 15)) * 0x9e3779b1u;
  x = (x ^ (x >> 13)) * 0x7a3c95e7u;
  return x ^ (x >> 16);
}

// Tiles of random brightness with a disc in each, drifting from frame to frame.
static int cleanPixel(int x, int y, int frame) {
  x += 3 * frame;
  y += frame;
  const uint32_t tile = mix(y / 32 * 4096 + x / 32 + 1);
  const int dx = x % 32 - 16, dy = y % 32 - 16;
  return 56 + (dx * dx + dy * dy < 100 ? tile >> 8 : tile) % 128 + dx / 2;
}

int main(int argc, char** argv) {
  const std::string size = argc > 1 ? argv[1] : "";
  int width, height, frames;
  if (size == "small") {
    width = 192;
    height = 128;
    frames = 220;
  } else if (size == "large") {
    width = 4000;
    height = 3000;
    frames = 11;
  } else if (size == "cpu") {
    width = 800;
    height = 600;
    frames = 3;
  } else {
    std::cerr << "usage: " << argv[0] << " small|large|cpu\n";
    return 2;
  }

  const int n = width * height;
  std::vector<uint8_t> noisy((size_t)n * frames), cleaned(noisy.size());
  for (size_t i = 0; i < noisy.size(); ++i) {
    const uint32_t h = mix((uint32_t)i + 0x40000000u);
    const int noise = (int)(h % 41) + (int)((h >> 16) % 41) - 40;
    noisy[i] = (uint8_t)(cleanPixel(i % width, i % n / width, i / n) + noise);
  }
  std::vector<float> f(n), u(n), uBar(n), px(n), py(n), zeroRow(width);
  double firstEnergy = 0.0, finalEnergy = 0.0;

  const auto start = std::chrono::steady_clock::now();
  for (int frame = 0; frame < frames; ++frame) {
    const uint8_t* in = &noisy[(size_t)frame * n];
#pragma omp parallel for simd
    for (int i = 0; i < n; ++i) {
      f[i] = u[i] = uBar[i] = in[i] / 255.0f;
      px[i] = py[i] = 0.0f;
    }

    float tau = 0.25f, sigma = 0.5f;
    for (int it = 1; it <= kIterations; ++it) {
      const float theta = 1.0f / std::sqrt(1.0f + 0.7f * kLambda * tau);
      dualStep(px.data(), py.data(), uBar.data(), sigma, width, height);
      primalStep(u.data(), uBar.data(), px.data(), py.data(), f.data(), zeroRow.data(), tau, theta,
                 width, height);
      tau *= theta;
      sigma /= theta;

      if (it % kReportEvery == 0) {
        const double e = energy(u.data(), f.data(), width, height);
        if (it == kReportEvery) firstEnergy += e;
        if (it == kIterations) finalEnergy += e;
      }
    }

    uint8_t* out = &cleaned[(size_t)frame * n];
#pragma omp parallel for
    for (int i = 0; i < n; ++i) out[i] = (uint8_t)(std::clamp(u[i], 0.0f, 1.0f) * 255.0f + 0.5f);
  }
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

  double squaredError = 0.0;
  for (size_t i = 0; i < cleaned.size(); ++i) {
    const int e = cleaned[i] - cleanPixel(i % width, i % n / width, i / n);
    squaredError += e * e;
  }
  std::cout << std::scientific << std::setprecision(9) << "result early_energy "
            << firstEnergy / cleaned.size() << "\n"
            << "result final_energy " << finalEnergy / cleaned.size() << "\n"
            << "result mean_squared_error " << squaredError / cleaned.size() << "\n"
            << std::fixed << std::setprecision(6) << "seconds " << elapsed.count() << "\n";
  return 0;
}
