#include <lanewise/lanewise.h>

#include <iostream>
#include <vector>

#include "kernels.h"

namespace lw = lanewise;

int main() try {
  const lw::Device device = lw::Device::best();  // the first GPU, or else the CPU
  const lw::Program program = kernels::compile(device);
  const lw::Kernel saxpy = program.kernel("saxpy");
  const lw::Kernel square = program.kernel("square<float>");

  const int n = 1000;
  const lw::LaunchConfig config{.grid = lw::ceil_div(n, 256), .block = 256};
  const lw::Buffer<float> x = device.upload(std::vector(n, 1.0f));
  const lw::Buffer<float> y = device.zeros<float>(n);
  saxpy.launch(config, n, 2.0f, x, y);
  std::cout << "after the launch: " << y.download().back() << '\n';

  lw::Graph graph(device);
  graph.launch(saxpy, config, n, 3.0f, x, y);
  graph.launch(square, config, n, y);
  const lw::Executable step = graph.compile();
  step.run();
  std::cout << "after the graph: " << y.download().back() << '\n' << step.explain();

  return y.download() == std::vector(n, 25.0f) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
