// A fused graph must give the same bytes as its nodes do when they are launched one by one.
// LANEWISE_FUZZ_SEEDS="first-last" runs other seeds than the few that CI has time for.

#include <cstring>
#include <map>
#include <optional>

#include "random_graph.h"
#include "support/device_test.h"
#include "support/seeds.h"

namespace lanewise::test {
namespace {

constexpr std::uint64_t graphs_per_library = 20;

using Words = std::vector<std::uint32_t>;

// One set of a random graph's buffers, and the launch code that uses them.
class Workspace {
 public:
  // Without a graph, scratch is ordinary memory.
  Workspace(const Program& program, const RandomLibrary& library, const RandomGraph& random,
            Graph* graph)
      : program_(program), library_(library), random_(random), device_(program.device()) {
    for (const Role role : random.roles) {
      const std::size_t bytes = random.buffer_bytes;
      if (role == Role::scratch) {
        buffers_.push_back(graph ? graph->scratch(bytes) : device_.zero_bytes(bytes));
      } else {
        buffers_.push_back(random_buffer(0));
      }
      if (graph && role == Role::scratch_with_data) graph->treat_as_scratch(buffers_.back());
      if (role == Role::result) results_.push_back(buffers_.back());
    }
    for (const RandomNode& node : random.nodes) {
      const bool has_table = node.kernel && node.kernel->passing == Passing::in_table;
      tables_.push_back(has_table
                            ? device_.upload(std::array{view(node.b).address()}).reinterpret({})
                            : AnyBuffer());
    }
    results_.push_back(program.symbol("stash"));
    results_.back().write_bytes(std::vector<std::byte>(results_.back().size_bytes()));
  }

  void submit(const Argument& parameter, Graph* graph) const {
    for (std::size_t i = 0; i < random_.nodes.size(); ++i) {
      const RandomNode& node = random_.nodes[i];
      if (node.kernel) {
        const Argument second = node.kernel->passing == Passing::pointer ? view(node.b)
                                : node.kernel->passing == Passing::in_struct
                                    ? Argument::elements({0, view(node.b)})
                                    : tables_[i];
        program_.kernel(node.kernel->name)
            .launch(node.config, view(node.out), view(node.a), second, node.n, node.w, node.shift,
                    node.takes_parameter ? parameter : node.c);
      } else if (node.type == Operation::Type::copy) {
        device_.default_stream().copy(view(node.out), view(node.a));
      } else {
        fill(view(node.out), static_cast<float>(node.c), graph);
      }
    }
  }

  // Puts a new buffer, a misaligned one or the second in the first one's place. Returns both.
  std::pair<AnyBuffer, AnyBuffer> replace_first(std::uint64_t seed) {
    const bool merges = seed % 3 == 0 && random_.may_merge_first_two();
    const std::size_t skew = library_.is_floating && seed % 4 == 0 ? 4 : 0;
    results_.push_back(merges ? buffers_[1] : random_buffer(skew));
    return {std::exchange(buffers_[0], results_.back()), results_.back()};
  }

  std::vector<Words> results() const {
    std::vector<Words> all;
    for (const AnyBuffer& buffer : results_) {
      all.push_back(buffer.as<std::uint32_t>().download());
      if (!library_.is_floating) continue;
      std::ranges::replace_if(all.back(), [](auto word) { return word << 1 > 0xff000000; }, ~0U);
    }
    return all;
  }

 private:
  AnyBuffer view(const View& view) const {
    return buffers_[view.buffer].slice(view.offset, view.bytes);
  }

  AnyBuffer random_buffer(std::size_t skew) {
    Words words((random_.buffer_bytes + skew) / 4);
    for (std::uint32_t *word = words.data(), *end = word + words.size(); word != end; ++word) {
      state_ = state_ * 6364136223846793005 + 1442695040888963407;
      // As floats, these lie between 0.5 and 1 on either side of zero.
      *word = library_.is_floating ? (state_ >> 32 & 0x807fffff) | 0x3f000000 : state_ >> 32;
    }
    return device_.upload(words).reinterpret({}).slice(skew);
  }

  void fill(const AnyBuffer& buffer, float value, Graph* graph) const {
    const auto word = std::as_bytes(std::span(&value, 1));
    const auto pattern = buffer.size() % 4 == 0 ? word : word.last(1);
    if (graph) return graph->fill_bytes(buffer, pattern);
    std::vector<std::byte> bytes(buffer.size());
    for (std::size_t at = 0; at < bytes.size(); at += pattern.size()) {
      std::memcpy(&bytes[at], pattern.data(), pattern.size());
    }
    buffer.write_bytes(bytes);
  }

  const Program& program_;
  const RandomLibrary& library_;
  const RandomGraph& random_;
  Device device_;
  std::uint64_t state_ = 1;
  std::vector<AnyBuffer> buffers_, tables_, results_;
};

// The second run finds scratch as the first left it, and has another parameter and buffer.
// Returns the steps of the first.
std::vector<Operation> compare(const Program& program, const RandomLibrary& library,
                               const RandomGraph& random, std::uint64_t seed) {
  const auto uses = [&](auto test) { return std::ranges::any_of(random.nodes, test); };

  Workspace plain(program, library, random, nullptr);
  plain.submit(3, nullptr);
  const std::vector<Words> first = plain.results();
  plain.replace_first(seed);
  plain.submit(5, nullptr);
  const std::vector<Words> second = plain.results();

  Graph graph(program.device());
  Workspace fused(program, library, random, &graph);
  const Parameter<int> parameter = graph.parameter(3);
  graph.record([&] { fused.submit(parameter, &graph); });
  const Executable executable = graph.compile();
  std::vector<Operation> steps = executable.operations();
  EXPECT_EQ(executable.fallback_reason(), "");
  executable.run();
  EXPECT_TRUE(fused.results() == first) << "in the first run\n" << executable.explain();

  const auto [original, replacement] = fused.replace_first(seed);
  if (uses([](const RandomNode& node) { return node.takes_parameter; }))
    executable.set(parameter, 5);
  if (uses([](const RandomNode& node) { return node.passes(0); }))
    executable.bind(original, replacement);
  executable.run();
  EXPECT_TRUE(fused.results() == second) << "in the second run\n" << executable.explain();
  return steps;
}

// Calls `check` as `compare` is called, and returns how many times.
std::uint64_t for_each_graph(const Device& device, const CompileOptions& options,
                             const char* usual_seeds, auto check) {
  const auto [first, last] = fuzz_seeds(usual_seeds);
  RandomLibrary library;
  std::optional<Program> program;
  for (std::uint64_t seed = first; seed <= last; ++seed) {
    if (!program || seed % graphs_per_library == 0) {
      library = make_random_library(seed / graphs_per_library);
      program = device.compile(library.source, options);
    }
    const RandomGraph random = make_random_graph(library, seed);
    SCOPED_TRACE(fmt::format("seed {}\n{}", seed, random.to_string()));
    EXPECT_NO_THROW(check(*program, library, random, seed));
  }
  return last - first + 1;
}

class RandomGraphs : public DeviceTest {};
LANEWISE_ON_TARGETS(RandomGraphs, at_width(cpu_automatic, 128), at_width(cpu_automatic, 256),
                    at_width(cpu_automatic, 512), gpu);

TEST_P(RandomGraphs, FusedEqualsUnfused) {
  std::map<std::string, int> counts;
  const auto graphs = for_each_graph(device(), for_target({}), "0-39", [&](const auto&... random) {
    for (const Operation& step : compare(random...)) {
      for (const std::string& form : step.forms) ++counts[form];
    }
  });
  for (const auto& [form, count] : counts) fmt::print("{} steps fused as: {}\n", count, form);
  if (graphs > graphs_per_library) EXPECT_FALSE(counts.empty()) << "nothing was fused";
}

// This much of the GPU's path can be checked without one.
TEST(RandomGraphsForAnAbsentGpu, Compile) {
  for_each_graph(Device::absent_cuda(90), {}, "40-59",
                 [](const Program& program, const auto& library, const auto& random, auto) {
                   Graph graph(program.device());
                   const Workspace workspace(program, library, random, &graph);
                   graph.record([&] { workspace.submit(graph.parameter(3), &graph); });
                   EXPECT_EQ(graph.compile().fallback_reason(), "");
                 });
}

}  // namespace
}  // namespace lanewise::test
