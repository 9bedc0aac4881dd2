// Random copies and fills of boxes, among pitched memory and an array, against plain loops.
#include <random>
#include <vector>

#include "check.h"

constexpr size_t width = 19, height = 7, depth = 5;
using Texel = unsigned short;

struct Volume {
  std::vector<Texel> expected = std::vector<Texel>(width * height * depth);
  cudaPitchedPtr memory{};
  cudaArray_t array = nullptr;

  Texel& at(cudaPos p, size_t x, size_t y, size_t z) {
    return expected[((p.z + z) * height + p.y + y) * width + p.x + x];
  }
  cudaPos corner(cudaPos p) const { return {array ? p.x : p.x * sizeof(Texel), p.y, p.z}; }
};

Volume on_host(std::vector<Texel>& texels) {
  return {texels, make_cudaPitchedPtr(texels.data(), width * sizeof(Texel), width, height)};
}

void copy(Volume& to, cudaPos p, Volume& from, cudaPos q, cudaExtent box) {
  for (size_t z = 0; z < box.depth; ++z)
    for (size_t y = 0; y < box.height; ++y)
      for (size_t x = 0; x < box.width; ++x) to.at(p, x, y, z) = from.at(q, x, y, z);
  if (!to.array && !from.array) box.width *= sizeof(Texel);
  const cudaMemcpy3DParms copy{from.array,   from.corner(q), from.memory, to.array,
                               to.corner(p), to.memory,      box,         cudaMemcpyDefault};
  OK(cudaMemcpy3DAsync(&copy));
}

int main() {
  std::mt19937 random(1);
  std::vector<Texel> source(width * height * depth), result = source;
  for (Texel& texel : source) texel = random();
  Volume volumes[4] = {{}, {}, {}, on_host(source)};
  const auto format = cudaCreateChannelDesc<Texel>();
  OK(cudaMalloc3DArray(&volumes[0].array, &format, {width, height, depth}));
  for (int i : {1, 2}) OK(cudaMalloc3D(&volumes[i].memory, {width * sizeof(Texel), height, depth}));
  for (int i : {0, 1, 2}) copy(volumes[i], {}, volumes[3], {}, {width, height, depth});

  for (int step = 0; step < 300; ++step) {
    const cudaExtent box{1 + random() % width, 1 + random() % height, 1 + random() % depth};
    const auto place = [&] {
      return cudaPos{random() % (width - box.width + 1), random() % (height - box.height + 1),
                     random() % (depth - box.depth + 1)};
    };
    Volume &to = volumes[random() % 3], &from = volumes[random() % 4];
    if (&to != &from) {
      copy(to, place(), from, place(), box);
    } else if (!to.array) {
      OK(cudaMemset3D(to.memory, step, {box.width * sizeof(Texel), box.height, box.depth}));
      for (size_t z = 0; z < box.depth; ++z)
        for (size_t y = 0; y < box.height; ++y)
          for (size_t x = 0; x < box.width; ++x) to.at({}, x, y, z) = (step & 255) * 0x101;
    }
    Volume seen = on_host(result);
    copy(seen, {}, to, {}, {width, height, depth});
    OK(cudaStreamSynchronize(nullptr));
    CHECK(result == to.expected);
  }
  return report();
}
