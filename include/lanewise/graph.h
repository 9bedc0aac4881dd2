#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "lanewise/device.h"
#include "lanewise/operation.h"

namespace lanewise {

namespace graph {
class ExecutableState;
class GraphState;
}  // namespace graph

struct GraphOptions {
  bool fuse = true;
};

/// What became of a graph's scratch buffers.
struct ScratchUsage {
  std::size_t declared_bytes = 0;     ///< of those from Graph::scratch
  std::size_t allocated_bytes = 0;    ///< for them
  std::vector<std::string> vanished;  ///< the labels of those that no step touches
};

/// A compiled graph. It keeps its buffers and code alive, and its runs never overlap.
class LANEWISE_API Executable {
 public:
  /// Submits the whole graph to the device's default stream, or to `stream`.
  void run() const;
  void run(const Stream& stream) const;

  /// Gives a parameter its value for later runs.
  template <class T>
  void set(const Parameter<T>& parameter, std::type_identity_t<T> value) const {
    set(Argument::Changing(Parameter<T>{parameter.id, value}));
  }
  /// In later runs `replacement` stands for `original`, as the graph was given it, and for every
  /// slice of it. Both have the same size and element type.
  void bind(const AnyBuffer& original, const AnyBuffer& replacement) const;

  // These describe the next run.
  /// The steps, in an order in which they may run.
  std::vector<Operation> operations() const;
  /// The graph's nodes, which Operation::originals and Refusal count.
  std::vector<Operation> originals() const;
  std::vector<Refusal> refusals() const;
  ScratchUsage scratch_usage() const;
  /// The name and the code of each kernel launch. Unlike `operations`, this analyses nothing.
  std::vector<std::pair<std::string, CodeInfo>> launches() const;
  /// For a step that is a launch: see Launch::plan and Launch::listing.
  ExecutionPlan plan(std::size_t step) const;
  Listing listing(std::size_t step) const;
  /// Why the nodes run unfused although fusion was asked for; otherwise empty.
  std::string fallback_reason() const;

  /// The steps, the bytes saved and the refusals, as text or in Graphviz's language.
  std::string explain() const;
  std::string to_dot() const;

 private:
  friend core::Access;
  explicit Executable(std::shared_ptr<graph::ExecutableState> state) : state_(std::move(state)) {}

  void set(const Argument::Changing& parameter) const;

  std::shared_ptr<graph::ExecutableState> state_;
};

/// Launches, copies, fills and matrix products, with the result of running them in the order that
/// they were added.
class LANEWISE_API Graph {
 public:
  explicit Graph(const Device& device);

  Device device() const;

  /// A buffer of zeros that only this graph's nodes can use. Each executable has its own, unless
  /// fusion leaves no need for it.
  AnyBuffer scratch(std::size_t count, ElementType element = {});
  template <class T>
  Buffer<T> scratch(std::size_t count) {
    return scratch(count, ElementType::of<T>()).template as<T>();
  }
  /// Promises that nothing but the graph reads this buffer, which must be a whole allocation.
  void treat_as_scratch(const AnyBuffer& buffer);

  /// A number that Executable::set can change between runs. Other numbers are compiled in.
  template <class T>
    requires std::is_arithmetic_v<T>
  Parameter<T> parameter(T initial) {
    return {next_parameter_id(), initial};
  }

  /// Gives a buffer a name, and perhaps a shape, for operations and explanations.
  void label(const AnyBuffer& buffer, std::string name, Dimensions dimensions = {});

  /// Each checks its node as a stream would, and adds it.
  template <std::convertible_to<Argument>... Values>
  void launch(const Kernel& kernel, const LaunchConfig& config, const Values&... values) {
    const std::array<Argument, sizeof...(Values)> arguments{Argument(values)...};
    launch(kernel, config, Kernel::Arguments(arguments));
  }
  void launch(const Kernel& kernel, const LaunchConfig& config, Kernel::Arguments arguments);
  void matmul(const Matmul& product, const MatmulBuffers& buffers);
  void copy(const AnyBuffer& to, const AnyBuffer& from);
  template <class T>
  void fill(const Buffer<T>& buffer, const std::type_identity_t<T>& value) {
    fill_bytes(buffer, std::as_bytes(std::span(&value, 1)));
  }
  /// Repeats `pattern`, whose size is at most 256 and divides the buffer's.
  void fill_bytes(const AnyBuffer& buffer, std::span<const std::byte> pattern);

  /// Calls `submit`, and adds what it gives the default stream, or `stream`, instead of running
  /// that. Other threads are not affected. Waiting for the stream meanwhile is a UsageError.
  void record(const std::function<void()>& submit);
  void record(const Stream& stream, const std::function<void()>& submit);
  /// Records until the result is dropped: by this thread, and before any earlier such result.
  [[nodiscard]] std::shared_ptr<void> start_recording(const Stream& stream);

  /// The nodes so far, analysed.
  std::vector<Operation> operations() const;

  /// Later changes to the graph do not reach the executable.
  Executable compile(const GraphOptions& options = {}) const;

 private:
  static std::uint64_t next_parameter_id();

  std::shared_ptr<graph::GraphState> state_;
};

}  // namespace lanewise
