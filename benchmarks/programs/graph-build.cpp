// How the time to build a graph grows with its size. Give "cuda" to measure on the first GPU.

#include <fmt/format.h>

#include <optional>

#include "lanewise/lanewise.h"
#include "on_device.h"
#include "timing.h"

namespace lanewise::benchmarks {
namespace {

constexpr int n = 1 << 14;
constexpr LaunchConfig each{n / 256, 256};
constexpr const char* source = R"(
    __global__ void scale(float* to, const float* from, float factor, int n) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) to[i] = from[i] * factor;
    }
    __global__ void smooth(float* to, const float* from, int n) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i > 0 && i + 1 < n) to[i] = from[i - 1] + from[i + 1];
    })";

// Each adds `nodes` launches, and has `memory` for (nodes + 1) * n floats.
using Shape = void (*)(Graph&, const Program&, const Buffer<float>& memory, int nodes);

// Every launch reads the one before it, through scratch.
void chain(Graph& graph, const Program& program, const Buffer<float>& memory, int nodes) {
  const Kernel scale = program.kernel("scale");
  Buffer<float> from = memory.slice(0, n);
  for (int i = 1; i <= nodes; ++i) {
    const Buffer<float> to = i == nodes ? memory.slice(n, n) : graph.scratch<float>(n);
    graph.launch(scale, each, to, from, 0.5F, n);
    from = to;
  }
}

// Time steps between two buffers.
void stencil(Graph& graph, const Program& program, const Buffer<float>& memory, int nodes) {
  const Kernel smooth = program.kernel("smooth");
  for (int i = 0; i < nodes; ++i) {
    graph.launch(smooth, each, memory.slice(i % 2 * n, n), memory.slice((i + 1) % 2 * n, n), n);
  }
}

// Independent launches that all read one buffer.
void wide(Graph& graph, const Program& program, const Buffer<float>& memory, int nodes) {
  const Kernel scale = program.kernel("scale");
  for (int i = 1; i <= nodes; ++i) {
    graph.launch(scale, each, memory.slice(i * n, n), memory.slice(0, n), 0.5F, n);
  }
}

void measure(const Device& device, const char* name, Shape shape, int nodes) {
  device.set_cache(KernelCache());  // empty, and only in memory
  const Program program = device.compile(source);
  const Buffer<float> memory = device.empty<float>((nodes + 1) * n);
  Graph graph(device);
  std::optional<Executable> fused;
  const double add = microseconds([&] { shape(graph, program, memory, nodes); });
  const double plain = microseconds([&] { graph.compile({.fuse = false}); });
  const double cold = microseconds([&] { fused = graph.compile(); });
  const double warm = microseconds([&] { graph.compile(); });
  fmt::print("{:<10}{:>8}{:>10.1f}{:>10.1f}{:>10.1f}{:>10.1f}{:>10}\n", name, nodes, add / 1000,
             plain / 1000, cold / 1000, warm / 1000, fused->launches().size());
}

void run(const Device& device) {
  fmt::print("Milliseconds on {}\n{:<10}{:>8}{:>10}{:>10}{:>10}{:>10}{:>10}\n",
             device.properties().name, "graph", "nodes", "add", "unfused", "fused", "again",
             "launches");
  for (const auto& [name, shape] :
       {std::pair<const char*, Shape>{"chain", chain}, {"stencil", stencil}, {"wide", wide}}) {
    for (const int nodes : {1'000, 10'000}) measure(device, name, shape, nodes);
  }
}

}  // namespace
}  // namespace lanewise::benchmarks

int main(int argc, char** argv) {
  return lanewise::benchmarks::run_on_device(argc, argv, lanewise::benchmarks::run);
}
