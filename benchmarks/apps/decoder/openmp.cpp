// Greedy token-by-token generation with a small decoder-only transformer (OpenMP version): RMSNorm,
// rotary position embeddings, attention over a growing key/value cache and a SwiGLU block.
// The weights are synthetic. The classifier is the embedding table with its rows permuted, which
// gives each token a clear favourite successor, as in a trained model.
// Loops over a single vector are too short to share among threads.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <string>
#include <vector>

constexpr int HEAD_DIM = 64, MAX_SEQ = 256;

using Vec = std::vector<float>;
struct Config {
  int dim, hidden, layers, vocab, seq_len, sequences;
};
struct Layer {
  Vec norm1, wq, wk, wv, wo, norm2, w_gate, w_up, w_down, k_cache, v_cache;
};

static inline float dot(const float* a, const float* b, int n) {
  float sum = 0.f;
#pragma omp simd reduction(+ : sum)
  for (int i = 0; i < n; i++) sum += a[i] * b[i];
  return sum;
}

static void rmsnorm(float* __restrict out, const float* __restrict x, const Vec& gain, int dim) {
  float scale = 1.f / sqrtf(dot(x, x, dim) / dim + 1e-5f);
  for (int i = 0; i < dim; i++) out[i] = x[i] * scale * gain[i];
}

static void matvec(float* __restrict y, const Vec& w, const float* __restrict x, int rows,
                   int cols) {
#pragma omp parallel for
  for (int row = 0; row < rows; row++) y[row] = dot(&w[(size_t)row * cols], x, cols);
}

static void rope(float* __restrict q, float* __restrict k, int pos, int dim) {
  for (int pair = 0; pair < HEAD_DIM / 2; pair++) {
    float angle = pos * powf(10000.f, -2.f * pair / HEAD_DIM);
    float c = cosf(angle), s = sinf(angle);
    for (int i = 2 * pair; i < dim; i += HEAD_DIM) {
      float q0 = q[i], q1 = q[i + 1], k0 = k[i], k1 = k[i + 1];
      q[i] = q0 * c - q1 * s;
      q[i + 1] = q0 * s + q1 * c;
      k[i] = k0 * c - k1 * s;
      k[i + 1] = k0 * s + k1 * c;
    }
  }
}

static void attention(float* __restrict out, const float* __restrict q,
                      const float* __restrict k_cache, const float* __restrict v_cache, int len,
                      int dim) {
#pragma omp parallel for
  for (int head = 0; head < dim; head += HEAD_DIM) {
    float score[MAX_SEQ], acc[HEAD_DIM] = {}, top = -INFINITY, total = 0.f;
    for (int t = 0; t < len; t++) {
      score[t] = dot(q + head, k_cache + t * dim + head, HEAD_DIM) / sqrtf(HEAD_DIM);
      top = std::max(top, score[t]);
    }
    for (int t = 0; t < len; t++) {
      float prob = expf(score[t] - top);
      total += prob;
#pragma omp simd
      for (int d = 0; d < HEAD_DIM; d++) acc[d] += prob * v_cache[t * dim + head + d];
    }
    for (int d = 0; d < HEAD_DIM; d++) out[head + d] = acc[d] / total;
  }
}

static void swiglu(float* __restrict gate, const float* __restrict up, int n) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) gate[i] = gate[i] / (1.f + expf(-gate[i])) * up[i];
}

static void add_residual(float* __restrict x, const float* __restrict y, int n) {
  for (int i = 0; i < n; i++) x[i] += y[i];
}

// Row r takes the numbers of row (r * mul + add) % rows, uniform with the given mean and deviation.
static Vec weights(int rows, int cols, unsigned seed, float mean, float dev, int mul = 1,
                   int add = 0) {
  Vec w((size_t)rows * cols);
#pragma omp parallel for
  for (int r = 0; r < rows; r++)
    for (int col = 0; col < cols; col++) {
      unsigned h = (r * mul + add) % rows * cols + col + seed * 0x3c6ef372u;
      h = (h ^ (h >> 15)) * 0x9e3779b1u;
      h = (h ^ (h >> 13)) * 0x7a3c95e7u;
      w[(size_t)r * cols + col] =
          mean + dev * 3.4641f * (((h ^ (h >> 16)) >> 8) / 16777216.f - 0.5f);
    }
  return w;
}

int main(int argc, char** argv) {
  std::string size = argc > 1 ? argv[1] : "";
  Config c;
  if (size == "small")
    c = {256, 704, 4, 2048, 128, 24};
  else if (size == "large")
    c = {2048, 5632, 8, 16384, 192, 3};
  else if (size == "cpu")
    c = {512, 1408, 4, 4096, 96, 2};
  else {
    fprintf(stderr, "usage: %s small|large|cpu\n", argv[0]);
    return 2;
  }

  const int dim = c.dim, hidden = c.hidden;
  const float in = 1.f / sqrtf(dim), depth = 1.f / sqrtf(c.layers);
  std::vector<Layer> layers;
  for (unsigned l = 0, s = 10; l < (unsigned)c.layers; l++, s += 10)
    layers.push_back({weights(1, dim, s, 1.f, 0.1f), weights(dim, dim, s + 1, 0.f, 1.5f * in),
                      weights(dim, dim, s + 2, 0.f, in), weights(dim, dim, s + 3, 0.f, in),
                      weights(dim, dim, s + 4, 0.f, 0.7f * depth * in),
                      weights(1, dim, s + 5, 1.f, 0.1f), weights(hidden, dim, s + 6, 0.f, in),
                      weights(hidden, dim, s + 7, 0.f, in),
                      weights(dim, hidden, s + 8, 0.f, depth / sqrtf(hidden)), Vec(MAX_SEQ * dim),
                      Vec(MAX_SEQ * dim)});
  Vec table = weights(c.vocab, dim, 1, 0.f, 1.f), final_norm = weights(1, dim, 2, 1.f, 0.1f);
  Vec classifier = weights(c.vocab, dim, 1, 0.f, in, 77, 13);
  Vec x(dim), xn(dim), q(dim), att(dim), y(dim), gate(hidden), up(hidden), logits(c.vocab);

  double logit_sum = 0, token_sum = 0;
  auto start = std::chrono::steady_clock::now();
  for (int s = 0; s < c.sequences; s++) {
    int token = (s * 389 + 1) % c.vocab;
    for (int pos = 0; pos < c.seq_len; pos++) {
      std::copy_n(&table[(size_t)token * dim], dim, x.data());
      for (Layer& l : layers) {
        float *k = &l.k_cache[pos * dim], *v = &l.v_cache[pos * dim];
        rmsnorm(xn.data(), x.data(), l.norm1, dim);
        matvec(q.data(), l.wq, xn.data(), dim, dim);
        matvec(k, l.wk, xn.data(), dim, dim);
        matvec(v, l.wv, xn.data(), dim, dim);
        rope(q.data(), k, pos, dim);
        attention(att.data(), q.data(), l.k_cache.data(), l.v_cache.data(), pos + 1, dim);
        matvec(y.data(), l.wo, att.data(), dim, dim);
        add_residual(x.data(), y.data(), dim);
        rmsnorm(xn.data(), x.data(), l.norm2, dim);
        matvec(gate.data(), l.w_gate, xn.data(), hidden, dim);
        matvec(up.data(), l.w_up, xn.data(), hidden, dim);
        swiglu(gate.data(), up.data(), hidden);
        matvec(y.data(), l.w_down, gate.data(), dim, hidden);
        add_residual(x.data(), y.data(), dim);
      }
      rmsnorm(xn.data(), x.data(), final_norm, dim);
      matvec(logits.data(), classifier, xn.data(), c.vocab, dim);
      token = (int)(std::max_element(logits.begin(), logits.end()) - logits.begin());
      logit_sum += logits[token];
      token_sum += token;
    }
  }
  std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

  double state = 0, context = 0, tokens = c.sequences * c.seq_len;
  for (int i = 0; i < 8; i++) state += fabs(x[i]), context += fabs(att[i]);
  printf("result mean_top_logit %.9e\n", logit_sum / tokens);
  printf("result mean_token %.9e\n", token_sum / tokens);
  printf("result last_state %.9e\n", state);
  printf("result last_context %.9e\n", context);
  printf("seconds %.6f\n", elapsed.count());
  return 0;
}
