// What it costs when threads wait for each other. Each kernel is timed beside a sibling that gives
// the same result with plain barriers and atomics. Give "cuda" to measure on the first GPU.

#include <fmt/format.h>

#include "lanewise/lanewise.h"
#include "on_device.h"
#include "timing.h"

namespace lanewise::benchmarks {
namespace {

constexpr const char* source = R"(
    #include <cooperative_groups.h>
    #include <cuda/pipeline>
    #define KERNEL(name) __global__ void name(const unsigned* in, unsigned* out, unsigned* sync)
    #define T threadIdx.x
    #define I (blockIdx.x * 256 + threadIdx.x)

    __device__ unsigned block_sum(unsigned v) {
      __shared__ unsigned sums[8];
      for (int gap = 16; gap; gap /= 2) v += __shfl_down_sync(~0u, v, gap);
      if (T % 32 == 0) sums[T / 32] = v;
      __syncthreads();
      if (T == 0) for (int warp = 1; warp < 8; ++warp) v += sums[warp];
      return v;
    }
    KERNEL(sum_by_atomic) {
      const unsigned sum = block_sum(in[I]);
      if (T == 0) atomicAdd(out, sum);
    }
    KERNEL(sum_by_lock) {
      const unsigned sum = block_sum(in[I]);
      if (T != 0) return;
      while (atomicCAS(sync, 0, 1) != 0) {}
      *(volatile unsigned*)out += sum;
      __threadfence();
      atomicExch(sync, 0);
    }

    // A block takes 32 tiles of 128 numbers through shared memory, and smooths each.
    constexpr int tiles = 32;
    __device__ int place(int tile) { return (blockIdx.x * tiles + tile) * 128 + T % 128; }
    __device__ unsigned smooth(const unsigned* tile) { return tile[T % 128] * 3 + tile[127 - T % 128]; }
    KERNEL(tiles_in_turn) {
      __shared__ unsigned stage[2][128];
      for (int tile = T / 128; tile < tiles; tile += 2) {
        stage[T / 128][T % 128] = in[place(tile)];
        __syncthreads();
        out[place(tile)] = smooth(stage[T / 128]);
        __syncthreads();
      }
    }
    KERNEL(roles_at_barriers) {
      __shared__ unsigned stage[2][128];
      if (T < 128) {
        for (int tile = 0; tile < tiles; ++tile) {
          stage[tile % 2][T] = in[place(tile)];
          asm volatile("barrier.sync 0;" ::: "memory");
        }
      } else {
        for (int tile = 0; tile < tiles; ++tile) {
          asm volatile("barrier.sync 0;" ::: "memory");
          out[place(tile)] = smooth(stage[tile % 2]);
        }
      }
    }
    KERNEL(roles_at_named_barriers) {
      __shared__ unsigned stage[2][128];
      if (T < 128) {
        for (int tile = 0; tile < tiles; ++tile) {
          if (tile >= 2) asm volatile("bar.sync %0, 256;" :: "r"(3 + tile % 2) : "memory");
          stage[tile % 2][T] = in[place(tile)];
          asm volatile("bar.arrive %0, 256;" :: "r"(1 + tile % 2) : "memory");
        }
      } else {
        for (int tile = 0; tile < tiles; ++tile) {
          asm volatile("bar.sync %0, 256;" :: "r"(1 + tile % 2) : "memory");
          out[place(tile)] = smooth(stage[tile % 2]);
          if (tile + 2 < tiles) asm volatile("bar.arrive %0, 256;" :: "r"(3 + tile % 2) : "memory");
        }
      }
    }
    KERNEL(roles_in_a_pipeline) {
      __shared__ unsigned stage[2][128];
      __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
      auto pipeline = cuda::make_pipeline(
          cooperative_groups::this_thread_block(), &state,
          T < 128 ? cuda::pipeline_role::producer : cuda::pipeline_role::consumer);
      for (int tile = 0; tile < tiles; ++tile) {
        if (T < 128) {
          pipeline.producer_acquire();
          cuda::memcpy_async(&stage[tile % 2][T], &in[place(tile)], sizeof(unsigned), pipeline);
          pipeline.producer_commit();
        } else {
          pipeline.consumer_wait();
          out[place(tile)] = smooth(stage[tile % 2]);
          pipeline.consumer_release();
        }
      }
    }

    // The sum of everything up to the end of each block.
    KERNEL(totals_by_look_back) {
      unsigned sum = block_sum(in[I]);
      if (T != 0) return;
      volatile unsigned* totals = sync;
      unsigned before = 0;
      if (blockIdx.x != 0) while ((before = totals[blockIdx.x - 1]) == 0) {}
      totals[blockIdx.x] = before + sum;
      if (blockIdx.x + 1 == gridDim.x) *out = before + sum;
    })";

constexpr int count = 1 << 22;

void run(const Device& device) {
  const Program program = device.compile(source, {.flags = {"-w"}});
  std::vector<unsigned> numbers(count);
  for (int i = 0; i < count; ++i) numbers[i] = 1 + i % 7;
  const Buffer<unsigned> in = device.upload(numbers);
  const Buffer<unsigned> sync = device.zeros<unsigned>(count / 256);
  fmt::print("Microseconds on {}\n{:<28}{:>10}{:>10}{:>8}\n", device.properties().name, "kernel",
             "time", "sibling", "ratio");
  const auto compare = [&](const char* name, const char* sibling, int blocks) {
    const std::array outs{device.zeros<unsigned>(count), device.zeros<unsigned>(count)};
    const auto trial = [&](const char* kernel, const Buffer<unsigned>& out) {
      return [&, launch = program.kernel(kernel).prepare({blocks, 256}, in, out, sync)] {
        device.default_stream().zero(sync);
        device.default_stream().zero(out.slice(0, 1));
        device.synchronize();
        return microseconds([&] {
          launch.run();
          device.synchronize();
        });
      };
    };
    const auto [own, plain] = medians(31, trial(name, outs[0]), trial(sibling, outs[1]));
    if (outs[0].download() != outs[1].download()) throw Error(fmt::format("{} is wrong", name));
    fmt::print("{:<28}{:>10.1f}{:>10.1f}{:>8.2f}\n", name, own, plain, own / plain);
  };
  compare("sum_by_lock", "sum_by_atomic", count / 256);
  compare("totals_by_look_back", "sum_by_atomic", count / 256);
  for (const char* name : {"roles_at_barriers", "roles_at_named_barriers", "roles_in_a_pipeline"})
    compare(name, "tiles_in_turn", count / (32 * 128));
}

}  // namespace
}  // namespace lanewise::benchmarks

int main(int argc, char** argv) {
  return lanewise::benchmarks::run_on_device(argc, argv, lanewise::benchmarks::run);
}
