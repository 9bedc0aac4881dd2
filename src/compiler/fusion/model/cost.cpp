#include "fusion/model/cost.h"

#include "protocol/cuda.h"

namespace lanewise::fusion {
namespace {

using namespace llvm;

constexpr std::size_t max_nodes = 64;
constexpr std::size_t max_arrays = 48;
// Each may use up one of a warp's 16 convergence barriers. Code in which NVIDIA's assembler had run
// out of them has failed, and searches gain nothing from fusion.
constexpr unsigned max_searches = 2;
constexpr std::size_t max_input_bytes = 3072;
constexpr double usual_instructions = 200;
constexpr unsigned cached_instructions = 1000;
constexpr std::int64_t usual_cpu_cache_bytes = 32 << 20;

struct Model {
  int compute_capability;
  double processors;
  double gigabytes_per_second;  // that a kernel reaches
};

// A common GPU of each architecture: V100, T4, A100, RTX 3090, RTX 4090, H200, B200, RTX 5090.
constexpr Model gpus[] = {{0, 80, 780},   {75, 40, 260},   {80, 108, 1600},  {86, 82, 800},
                          {89, 128, 880}, {90, 132, 4000}, {100, 148, 6500}, {120, 170, 1500}};

Model model_of(const protocol::FusionRequest& request) {
  if (request.cpu_threads != 0) return {0, 1.0 * request.cpu_threads, 25.0 * request.cpu_threads};
  return *(
      std::ranges::upper_bound(gpus, request.compute_capability, {}, &Model::compute_capability) -
      1);
}

}  // namespace

Machine Machine::of(const protocol::FusionRequest& request) {
  const auto [capability, processors, gigabytes_per_second] = model_of(request);
  const double bytes_per_microsecond = gigabytes_per_second * 1e3;
  // A GPU takes 1.5 us from one node of a graph to the next. Each multiprocessor does 300,000
  // operations in a microsecond, and starts a block in 80 ns.
  if (request.cpu_threads == 0) {
    return {.processors = processors,
            .launch_cost = 1.5 * bytes_per_microsecond,
            .long_time = 6 * bytes_per_microsecond,
            .operation_cost = bytes_per_microsecond / (3e5 * processors),
            .idle_block_cost = 0.08 * bytes_per_microsecond / processors,
            .threads_to_fill = 496 * processors,
            .blocks_to_fill = 0.96 * processors,
            .line_block = 256,
            .plane_block = {64, 4},
            .window_cost = 0.3,
            .cached_bytes_per_thread = 192,
            .staged_bytes_per_thread = 64,
            .staged_byte_cost = 1,
            .is_cpu = false,
            .max_argument_bytes = request.max_argument_bytes};
  }
  // A CPU takes 2 us to hand out a launch. Data that stays in its last cache moves faster.
  std::int64_t bytes = 0;
  for (const protocol::Allocation& allocation : request.graph.allocations)
    bytes += allocation.bytes;
  const double speed_up = bytes <= usual_cpu_cache_bytes ? 4 : 1;
  return {.processors = processors,
          .launch_cost = 2 * speed_up * bytes_per_microsecond,
          .long_time = 60 * bytes_per_microsecond,
          .operation_cost = speed_up * bytes_per_microsecond / (8e4 * processors),
          .idle_block_cost = 0.01 * bytes_per_microsecond / processors,
          .threads_to_fill = 1,
          .blocks_to_fill = 4 * processors,
          .line_block = 1024,
          .plane_block = 1024,
          .window_cost = 0,
          .cached_bytes_per_thread = 4096,
          .staged_bytes_per_thread = 1024,
          .staged_byte_cost = 0.05,
          .is_cpu = true,
          .max_argument_bytes = request.max_argument_bytes};
}

Work Machine::work(const Group& group) const {
  const std::vector<Node*> nodes = nodes_of(group);
  Work work{.bytes = traffic(touches_of(nodes))};
  for (const Node* node : nodes) work.operations += node->operations;
  if (group.is_map()) {
    work.threads = group.chain().elements();
    work.blocks = ceil_div(group.chain().elements(), line_block.x);
  } else {
    work.blocks = static_cast<double>(group.grid.x) * group.grid.y * group.grid.z;
    work.threads = work.blocks * group.block.volume();
  }
  // Where only a few threads of a warp run an attachment, the others wait.
  for (const Stage& stage : group.stages) {
    for (const Attachment& attachment : stage.attachments) {
      const double idle = std::clamp(work.threads / attachment.chain.elements(), 1.0, 32.0) - 1;
      for (const Node* node : attachment.chain.nodes) work.operations += idle * node->operations;
    }
  }
  if (group.stages.size() == 1) return work;
  double apart = 0;
  double in_windows = 0;
  for (const Stage& stage : group.stages) {
    std::vector<Touch*> touches = touches_of(nodes_of(stage));
    apart += traffic(touches);
    // Which stores will be dropped is not known yet.
    std::erase_if(touches, std::mem_fn(&Touch::writes));
    if (!stage.host) in_windows += traffic(touches);
  }
  // Few blocks have the whole cache to themselves.
  if (work.bytes > std::max(work.threads, threads_to_fill) * cached_bytes_per_thread)
    work.bytes = apart;
  work.bytes += in_windows * window_cost;
  return work;
}

double Machine::time(const Work& work) const {
  const double busy = std::min({1.0, work.threads / threads_to_fill, work.blocks / blocks_to_fill});
  return launch_cost + (work.bytes + work.operations * operation_cost) / busy;
}

bool Machine::outgrows_code_cache(const Group& group) const {
  if (!is_cpu || group.stages.size() == 1) return false;
  unsigned instructions = 0;
  for (const Node* node : nodes_of(group)) instructions += node->instruction_count;
  return instructions > cached_instructions && work(group).blocks < blocks_to_fill;
}

std::optional<unsigned> Machine::sparse_blocks(const Group& group) const {
  constexpr double most_threads = 512;
  if (is_cpu || group.is_map() || !is_long(group)) return std::nullopt;
  const Work own = work(group);
  const double blocks = std::ceil(own.blocks / processors);
  if (blocks * align_up(group.block.volume(), 32) > most_threads ||
      own.bytes < own.operations * operation_cost)
    return std::nullopt;
  return blocks;
}

std::int64_t Machine::staging_room(const Group& group) const {
  const std::int64_t most = std::min<std::int64_t>(protocol::gpu_default_shared_bytes,
                                                   staged_bytes_per_thread * group.block.volume());
  return most - static_shared_bytes(group) - dynamic_shared_bytes(group);
}

bool Machine::gets_own_code(const Group& group) const {
  if (!group.is_alone()) return true;
  const Node& node = *nodes_of(group).front();
  // Long code takes longer to compile, and must run for longer to repay it.
  const double length = std::max(1.0, node.instruction_count / usual_instructions);
  // A CPU can run a copy tile by tile only as a kernel, and a GPU has a cache for __constant__
  // data.
  return !node.obstacle && time(group) > length * long_time &&
         (is_cpu || !(node.is_transfer || node.code->uses_constant_memory));
}

double traffic(ArrayRef<Touch*> touches) {
  double total = 0;
  for (const auto& cluster :
       find_clusters(touches, [](const Touch* touch) { return touch->range; })) {
    double read = 0;
    double written = 0;
    ByteRange read_range, written_range;
    for (const Touch* touch : cluster.items) {
      // What the group itself has just written comes from a register or a cache.
      if (touch->reads_memory() && (written == 0 || !contains(written_range, touch->range))) {
        read += touch->bytes;
        read_range = hull(read_range, touch->range);
      }
      if (touch->writes_memory()) {
        written += touch->bytes;
        written_range = hull(written_range, touch->range);
      }
    }
    total +=
        std::min<double>(read, read_range.size()) + std::min<double>(written, written_range.size());
  }
  return total;
}

std::optional<Obstacle> check_size(ArrayRef<Node*> nodes, unsigned more_instructions) {
  unsigned instructions = more_instructions;
  for (const Node* node : nodes) instructions += node->instruction_count;
  const std::vector<Node*> all = with_producers(nodes);
  if (all.size() > max_nodes || instructions > max_instructions) {
    return Obstacle{too_much_code};
  }
  std::size_t input_bytes = 0;
  unsigned searches = 0;
  for (const Node* node : all) {
    searches += node->code->searches;
    for (const Input& input : node->code->inputs) input_bytes += std::max(input.size, 8U);
  }
  if (searches > max_searches)
    return Obstacle{"the fused kernel would have too many nested loops without a counter"};
  if (input_bytes > max_input_bytes)
    return Obstacle{"the fused kernel would have too many arguments"};
  const auto arrays =
      find_clusters(touches_of(nodes), [](const Touch* touch) { return touch->range; });
  const auto is_input = [](const Cluster<Touch*>& array) { return array.items.front()->reads; };
  const auto is_output = [](const Cluster<Touch*>& array) { return array.items.back()->writes; };
  if (std::size_t(count_if(arrays, is_input) + count_if(arrays, is_output)) > max_arrays) {
    return Obstacle{"the fused kernel would need too many registers"};
  }
  return std::nullopt;
}

}  // namespace lanewise::fusion
