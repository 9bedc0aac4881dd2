#include "random_graph.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace lanewise::test {
namespace {

bool overlap(const View& x, const View& y) {
  return x.buffer == y.buffer && x.offset < y.offset + y.bytes && y.offset < x.offset + x.bytes;
}

bool has_race(const RandomNode& node) {
  if (node.type == Operation::Type::fill) return false;
  if (!node.kernel) return overlap(node.out, node.a);
  const bool is_in_place = node.kernel->may_update_in_place && node.out.offset == node.a.offset;
  return overlap(node.out, node.b) || (!is_in_place && overlap(node.out, node.a));
}

class GraphWriter {
 public:
  // Writers that differ only in `more_rows` mostly make the same nodes, at other sizes.
  GraphWriter(const RandomLibrary& library, std::uint64_t seed, int more_rows)
      : library_(library), dice_(seed) {
    const bool is_large = dice_.one_in(25);
    w_ = is_large ? dice_.pick<int>({512, 1000, 1024})
                  : dice_.pick<int>({1, 7, 32, 33, 64, 100, 256});
    h_ = is_large ? 400 + dice_.below(300) : dice_.pick<int>({1, 2, 5, 16, 31, 64, 200});
    h_ += more_rows;
    block_ = dice_.pick<int>({32, 64, 256});
    int widest = 4;
    for (const RandomKernelInfo& kernel : library.kernels) {
      widest = std::max({widest, kernel.out_size, kernel.a_size, kernel.b_size});
    }
    graph_.buffer_bytes = (2 * w_ * h_ + 2 * w_) * static_cast<std::size_t>(widest);
    graph_.roles = {Role::result, Role::result};
    for (int more = 1 + dice_.below(5); more > 0; --more) {
      graph_.roles.push_back(
          dice_.pick<Role>({Role::result, Role::scratch, Role::scratch, Role::scratch_with_data}));
    }
  }

  RandomGraph write() {
    const std::size_t count = 2 + dice_.below(dice_.one_in(4) ? 10 : 4);
    while (graph_.nodes.size() < count) {
      RandomNode node = dice_.one_in(8) ? transfer() : launch();
      // The last node's work would be dropped, and much of the rest with it.
      const bool is_wasted = graph_.nodes.size() + 1 == count && !is_result(node.out);
      if (!is_wasted && is_defined(node)) graph_.nodes.push_back(node);
    }
    return graph_;
  }

 private:
  bool is_result(const View& view) const { return graph_.roles[view.buffer] == Role::result; }

  View any_view(std::size_t elements, int size) {
    const int first = dice_.one_in(5) ? dice_.pick<int>({1, 2, 4, 32, w_, w_ * h_}) : 0;
    return {dice_.below(graph_.roles.size()), static_cast<std::size_t>(first) * size,
            elements * size};
  }

  // Mostly what an earlier node wrote, since that is what there is to fuse.
  View input(std::size_t elements, int size) {
    if (graph_.nodes.empty() || dice_.one_in(4)) return any_view(elements, size);
    const View written = (dice_.one_in(3) ? dice_.pick(graph_.nodes) : graph_.nodes.back()).out;
    const std::size_t shift = dice_.one_in(8) ? size : 0;
    return {written.buffer, written.offset / size * size + shift, elements * size};
  }

  RandomNode transfer() {
    const int size = library_.is_floating ? 4 : dice_.pick<int>({1, 4, 4, 8});
    const std::size_t elements = dice_.one_in(3) ? 1 + dice_.below(w_ * h_) : w_ * h_;
    return {.type = dice_.one_in(2) ? Operation::Type::copy : Operation::Type::fill,
            .out = any_view(elements, size),
            .a = input(elements, size),
            .c = dice_.one_in(2) ? 0 : dice_.below(1000)};
  }

  const RandomKernelInfo& choose_kernel() {
    const RandomKernelInfo* last = graph_.nodes.empty() ? nullptr : graph_.nodes.back().kernel;
    for (;;) {
      const RandomKernelInfo& kernel = library_.kernels[dice_.below(library_.kernels.size())];
      if (!last || kernel.a_size == last->out_size || dice_.one_in(5)) return kernel;
    }
  }

  RandomNode launch() {
    const RandomKernelInfo& kernel = choose_kernel();
    const int h = dice_.one_in(6) ? 1 + dice_.below(h_) : h_;
    const bool is_flipped = dice_.one_in(10);
    RandomNode node{.kernel = &kernel,
                    .n = w_ * h,
                    .w = is_flipped ? h : w_,
                    .shift = dice_.pick<int>({0, 0, 1, 5}),
                    .c = dice_.below(9),
                    .takes_parameter = dice_.one_in(4)};
    node.config = shape(kernel.walk, node.n, node.w);
    node.a = input(node.n * kernel.a_spread, kernel.a_size);
    node.b =
        dice_.one_in(2) ? input(2 * node.n, kernel.b_size) : any_view(2 * node.n, kernel.b_size);
    node.out = any_view(node.n * kernel.out_spread, kernel.out_size);
    if (kernel.may_update_in_place && dice_.one_in(3)) node.out = node.a;
    return node;
  }

  LaunchConfig shape(Walk walk, int n, int w) {
    const int block = dice_.one_in(4) ? dice_.pick<int>({32, 96, 128}) : block_;
    const int spare = dice_.one_in(8) ? dice_.pick<int>({1, 3, 70'000}) : 0;
    const Dim3 tile = dice_.pick<Dim3>({{16, 16}, {32, 4}});
    const auto blocks = [&](int threads) { return ceil_div(threads, block); };
    switch (walk) {
      case Walk::flat:
        // Too few blocks leave the last elements alone.
        return {dice_.one_in(12) ? ceil_div(blocks(n), 2) : blocks(n) + spare, block};
      case Walk::unguarded:
        return n < block ? LaunchConfig{n, 1} : LaunchConfig{n / block, block};
      case Walk::grid_stride:
      case Walk::block_total:
        return {dice_.one_in(3) ? blocks(n) : 1 + dice_.below(20), block};
      case Walk::two_dimensional:
        return {{ceil_div(w, tile.x) + spare % 4, ceil_div(n / w, tile.y)}, tile};
      case Walk::folded_grid:
        return {{3, ceil_div(n, 6 * tile.volume()), 2}, tile};
      case Walk::four_neighbours:
      case Walk::four_strided:
        return {ceil_div(n, 4 * block) + spare, block};
      case Walk::block_per_row:
        return {n / w, block};
      case Walk::warp_per_row:
        return {blocks(n / w * 32), block};
      case Walk::through_shared:
        return {blocks(n), block, 4 * block};
    }
    return {};
  }

  bool is_defined(const RandomNode& node) const {
    for (const View& view : {node.out, node.a, node.b}) {
      if (view.offset + view.bytes > graph_.buffer_bytes) return false;
    }
    // A table holds an address, which a scratch buffer does not have.
    const bool has_table = node.kernel && node.kernel->passing == Passing::in_table;
    return !has_race(node) && (!has_table || is_result(node.b));
  }

  const RandomLibrary& library_;
  Dice dice_;
  RandomGraph graph_;
  int w_, h_, block_;
};

}  // namespace

bool RandomNode::passes(int buffer) const {
  const bool passes_b = kernel && kernel->passing != Passing::in_table;
  return out.buffer == buffer || (type != Operation::Type::fill && a.buffer == buffer) ||
         (passes_b && b.buffer == buffer);
}

bool RandomGraph::may_merge_first_two() const {
  return std::ranges::none_of(nodes, [](RandomNode node) {
    for (View* view : {&node.out, &node.a, &node.b}) view->buffer = std::max(view->buffer, 1);
    return has_race(node);
  });
}

std::string RandomGraph::to_string() const {
  const auto text = [&](const View& view) {
    const std::array names{"result", "scratch", "data"};
    return fmt::format("{}{}+{}", names[static_cast<int>(roles[view.buffer])], view.buffer,
                       view.offset);
  };
  std::string lines;
  std::set<std::string> sources;
  for (const RandomNode& node : nodes) {
    const auto& [grid, block, shared_bytes, cooperative] = node.config;
    if (node.kernel) {
      sources.insert(node.kernel->source);
      lines +=
          fmt::format("{}<<<({}, {}, {}), ({}, {})>>>({}, {}, {}, n={}, w={}, shift={}, c={})\n",
                      node.kernel->name, grid.x, grid.y, grid.z, block.x, block.y, text(node.out),
                      text(node.a), text(node.b), node.n, node.w, node.shift,
                      node.takes_parameter ? "parameter" : std::to_string(node.c));
    } else {
      lines +=
          fmt::format("set {} bytes of {} to {}\n", node.out.bytes, text(node.out),
                      node.type == Operation::Type::copy ? text(node.a) : std::to_string(node.c));
    }
  }
  for (const std::string& source : sources) lines += source;
  return lines;
}

RandomGraph make_random_graph(const RandomLibrary& library, std::uint64_t seed) {
  RandomGraph graph = GraphWriter(library, seed, 0).write();
  // Some graphs have several like branches, each with buffers of its own.
  const int branches = seed % 10 == 7 && graph.buffer_bytes < (1 << 20) ? 2 + seed / 10 % 12 : 1;
  for (int i = 1; i < branches; ++i) {
    const RandomGraph branch = GraphWriter(library, seed, i / 2).write();
    for (RandomNode node : branch.nodes) {
      for (View* view : {&node.out, &node.a, &node.b}) view->buffer += graph.roles.size();
      graph.nodes.push_back(node);
    }
    graph.roles.insert(graph.roles.end(), branch.roles.begin(), branch.roles.end());
    graph.buffer_bytes = std::max(graph.buffer_bytes, branch.buffer_bytes);
  }
  return graph;
}

}  // namespace lanewise::test
