// usage: random_program FIRST_SEED COUNT
// For each seed it makes up a program of loops, and prints a digest of all that the host saw of it.
#include <algorithm>
#include <bit>
#include <functional>
#include <random>
#include <vector>

#include "../own/check.h"
#include "kernels.cuh"

using Step = std::function<void()>;

class Program {
 public:
  explicit Program(unsigned seed) : random_(seed) {
    const int longest_side = one_in(4) ? 900 : 70;
    shape_ = {3 + below(longest_side), 3 + below(longest_side)};
    if (one_in(2)) shape_.width = (shape_.width + 31) / 32 * 32;
    n_ = shape_.width * shape_.height;
    bytes_ = n_ * sizeof(float);
    if (one_in(2)) OK(cudaStreamCreate(&stream_));
    OK(cudaStreamCreateWithFlags(&side_, cudaStreamNonBlocking));
    OK(cudaEventCreate(&event_));
    OK(cudaMallocHost(&pinned_, bytes_));
    is_managed_ = one_in(6);
    is_arena_ = one_in(3);
    for (int i = 0; i < buffer_count; ++i) {
      buffers_[i] = is_arena_ && i > 0 ? buffers_[0] + i * n_
                                       : allocate(bytes_ * (is_arena_ ? buffer_count : 1));
      seed_values<<<blocks(n_, 64), 64, 0, stream_>>>(buffers_[i], n_, random_());
    }
    seed_values<<<blocks(n_, 64), 64, 0, stream_>>>(table_ = allocate(bytes_), n_, random_());
    const unsigned zero = 0;
    OK(cudaMemcpyToSymbol(total, &zero, sizeof zero));
    set_gain(0.3f);
  }

  unsigned long long run() {
    for (int loops = 1 + below(2); loops > 0; --loops) run_loop();
    for (int i = 0; i < buffer_count; ++i) read_back(i);
    OK(cudaDeviceSynchronize());
    for (float* allocation : allocations_) OK(cudaFree(allocation));
    OK(cudaFreeHost(pinned_));
    OK(cudaEventDestroy(event_));
    OK(cudaStreamDestroy(side_));
    if (stream_) OK(cudaStreamDestroy(stream_));
    return digest_ ^ callbacks_digest_;
  }

 private:
  static constexpr int buffer_count = 5;

  int below(int limit) { return random_() % limit; }
  bool one_in(int chances) { return below(chances) == 0; }
  static int blocks(int threads, int block) { return (threads + block - 1) / block; }

  float* allocate(size_t bytes) {
    float* address;
    OK(is_managed_ ? cudaMallocManaged(&address, bytes) : cudaMalloc(&address, bytes));
    return allocations_.emplace_back(address);
  }

  void set_gain(float gain) {
    const Settings values{shape_, gain, table_};
    OK(cudaMemcpyToSymbol(settings, &values, sizeof values));
  }

  void note(unsigned long long& digest, const float* values) const {
    for (int i = 0; i < n_; ++i)
      digest = (digest ^ std::bit_cast<unsigned>(values[i])) * 1099511628211;
  }

  void read_back(int buffer) {
    std::vector<float> values(n_);
    OK(cudaMemcpy(values.data(), buffers_[buffer], bytes_, cudaMemcpyDefault));
    note(digest_, values.data());
  }

  void run_loop() {
    const bool is_captured = stream_ && one_in(5);
    std::vector<Step> body;
    const bool has_only_stencils = one_in(3);
    for (int steps = 1 + below(7); steps > 0; --steps)
      body.push_back(!is_captured && one_in(14) ? draw_interruption()
                                                : draw_work(has_only_stencils));
    const bool swaps = one_in(3);
    const auto take_turn = [&] {
      for (const Step& step : body) {
        if (!is_captured && one_in(150)) draw_interruption()();
        step();
      }
      if (swaps) std::swap(buffers_[0], buffers_[1]);
      ++turn_;
    };
    const int turns = 20 + below(60);
    if (!is_captured) {
      for (turn_ = 0; turn_ < turns;) take_turn();
      return;
    }
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    OK(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeGlobal));
    for (turn_ = 0; turn_ < 2;) take_turn();
    OK(cudaStreamEndCapture(stream_, &graph));
    OK(cudaGraphInstantiate(&executable, graph));
    for (int launch = 0; launch < turns / 2; ++launch) {
      OK(cudaGraphLaunch(executable, stream_));
      if (one_in(8)) draw_interruption()();
    }
    OK(cudaGraphExecDestroy(executable));
    OK(cudaGraphDestroy(graph));
  }

  Step draw_work(bool is_stencil) {
    // A kernel that reads other threads' elements must not write the same buffer.
    const int to = below(buffer_count), from = (to + 1 + below(buffer_count - 1)) % buffer_count;
    const int any = below(buffer_count), block = 32 << below(4), number = below(n_);
    const int start = one_in(6) ? below(n_) : 0,
              part = one_in(6) ? 1 + below(n_ - start) : n_ - start;
    const bool changes = one_in(4), flag = one_in(2);
    const int line = blocks(n_, block), w = shape_.width, h = shape_.height;
    const dim3 tile(8 << below(3), 1 << below(4)), plane(blocks(w, tile.x), blocks(h, tile.y));
    const int kind = is_stencil ? below(7) : below(18);
    return [=, this] {
      float *a = buffers_[to], *b = buffers_[from], *c = buffers_[any];
      const cudaStream_t s = stream_;
      const int turn = changes ? turn_ : 3;
      const int n = changes && flag ? std::max(part - turn_ / 9, 0) : part;
      switch (kind) {
        case 0:
          return blend<<<line, block, 0, s>>>(a, b, c, 0.1f * turn, n);
        case 1:
          return blend<<<line, block, 0, s>>>(a + start, b, c + start, 0.7f, n);
        case 2:
          return smooth_clamped<<<plane, tile, 0, s>>>({a, b, shape_});
        case 3:
          return smooth_interior<<<plane, tile, 0, s>>>(a, b);
        case 4:
          return add_difference<<<line, block, 0, s>>>(a, b, shape_, flag ? w : -w - 1);
        case 5:
          return mirror_edges<<<blocks(std::max(w, h), block), block, 0, s>>>(a, shape_,
                                                                              flag && changes);
        case 6:
          return inject<<<1, 1, 0, s>>>(a, flag ? number : (number + turn) % n_, 0.01f * turn);
        case 7:
          return add_strided<<<1 + number % 9, block, 0, s>>>(a, c, n, turn);
        case 8:
          return add_optional<<<line, block, 0, s>>>(a, c, flag || turn > 40 ? b : nullptr, n);
        case 9:
          return shift<<<line, block, 0, s>>>(a, b, number + turn, part);
        case 10:
          return gather<<<line, block, 0, s>>>(a, b, c, part);
        case 11:
          return look_up<<<line, block, 0, s>>>(a, n);
        case 12:
          return transpose<<<dim3(blocks(w, 16), blocks(h, 16)), dim3(16, 16), 0, s>>>(a, b,
                                                                                       shape_);
        case 13:
          return sum_blocks<<<blocks(n_, 128), 128, 0, s>>>(a, b, n);
        case 14:
          return count_large<<<line, block, 0, s>>>(b, n);
        case 15:
          return scale_by_first<<<line, block, 0, s>>>(a, b + start, n);
        case 16:
          return OK(cudaMemsetAsync(a + start, flag ? 0 : 0x3e, part * sizeof(float), s));
        default:
          return OK(cudaMemcpyAsync(a + start, b, part * sizeof(float), cudaMemcpyDefault, s));
      }
    };
  }

  Step draw_interruption() {
    const int buffer = below(buffer_count), kind = below(10), line = blocks(n_, 128);
    return [=, this] {
      float *a = buffers_[buffer], *temporary;
      switch (kind) {
        case 0:
          return read_back(buffer);
        case 1:
          OK(cudaEventRecord(event_, stream_));
          OK(cudaEventSynchronize(event_));
          return is_managed_ ? note(digest_, a) : void();
        case 2:
          while (cudaStreamQuery(stream_) == cudaErrorNotReady) {
          }
          return is_managed_ ? note(digest_, a) : void();
        case 3:
          return set_gain(0.01f * turn_);
        case 4: {
          const std::vector<float> values(n_ / 2, 0.01f * turn_);
          return OK(cudaMemcpyAsync(a, values.data(), n_ / 2 * sizeof(float), cudaMemcpyDefault,
                                    stream_));
        }
        case 5:
          OK(cudaMemcpyAsync(pinned_, a, bytes_, cudaMemcpyDefault, stream_));
          return OK(cudaLaunchHostFunc(
              stream_,
              [](void* context) {
                Program& self = *static_cast<Program*>(context);
                self.note(self.callbacks_digest_, self.pinned_);
              },
              this));
        case 6:
          OK(cudaEventRecord(event_, stream_));
          OK(cudaStreamWaitEvent(side_, event_));
          for (int i = 0; i < 4; ++i) blend<<<line, 128, 0, side_>>>(a, a, table_, 0.6f, n_);
          OK(cudaEventRecord(event_, side_));
          return OK(cudaStreamWaitEvent(stream_, event_));
        case 7:
          // The legacy stream waits for a blocking stream, and that for it.
          return blend<<<line, 128>>>(table_, a, table_, 0.6f, n_);
        default:
          OK(kind == 8 ? cudaMalloc(&temporary, bytes_)
                       : cudaMallocAsync(&temporary, bytes_, stream_));
          shift<<<line, 128, 0, stream_>>>(temporary, a, 1, n_);
          blend<<<line, 128, 0, stream_>>>(a, temporary, a, 0.2f, n_);
          return OK(kind == 8 ? cudaFree(temporary) : cudaFreeAsync(temporary, stream_));
      }
    };
  }

  std::mt19937 random_;
  Shape shape_;
  int n_, turn_ = 0;
  size_t bytes_;
  bool is_managed_, is_arena_;
  cudaStream_t stream_ = nullptr, side_;
  cudaEvent_t event_;
  float *buffers_[buffer_count], *table_, *pinned_;
  std::vector<float*> allocations_;
  unsigned long long digest_ = 1, callbacks_digest_ = 2;
};

int main(int, char** words) {
  const int first = atoi(words[1]), count = atoi(words[2]);
  for (int seed = first; seed < first + count; ++seed) {
    printf("%d %016llx\n", seed, Program(seed).run());
    OK(cudaGetLastError());
  }
}
