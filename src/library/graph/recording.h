#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/recorder.h"
#include "lanewise/operation.h"
#include "protocol/fusion.h"

namespace lanewise::graph {

// One place where a node names a buffer.
struct Use {
  std::uint32_t place = 0;  // in the packed arguments; of a copy, the destination comes first
  std::uint32_t index = 0;  // in Bindings::buffers
  bool may_write = false;   // as declared
  std::optional<std::uint32_t> texture_format;  // if the place holds a handle, not a pointer
};

struct Node {
  Operation::Type type = Operation::Type::launch;
  std::optional<Kernel> kernel;
  LaunchConfig config;
  std::string bytes;  // packed arguments with zeros for what may change, or a fill's pattern
  std::vector<Use> uses;
  std::map<std::uint32_t, protocol::RunTimeBytes> run_time;
  std::map<std::string, std::uint32_t> constants;  // as in protocol::GraphKernel
  bool reaches_further = false;  // through raw addresses, or pointers in its buffers
  bool has_part = false;         // a buffer that lies in more memory, of unknown extent
  bool copies_array = false;
  std::shared_ptr<const matmul::Request> product;

  std::string name() const;
  // The places of its textures and surfaces.
  std::vector<std::size_t> handles() const;
  // Why the planner is given only its footprint; empty if it gets the work itself.
  std::string_view why_opaque() const;
};

struct BoundTexture {
  std::shared_ptr<const core::TextureState> texture;
  std::uint32_t value = 0;  // that holds its handle
};

// All that may change between runs.
struct Bindings {
  std::vector<AnyBuffer> buffers;                  // one for each use
  std::vector<std::string> values;                 // by RunTimeBytes::value
  std::map<std::uint32_t, BoundTexture> textures;  // by the index of its use
};

// A parameter has one value for each type that it is passed as.
struct ParameterValue {
  Type type;
  std::uint32_t value = 0;
};

struct Label {
  AnyBuffer buffer;
  std::string name;
  Dimensions dimensions;
};

// A graph as it was given. Not thread-safe.
class Recording {
 public:
  explicit Recording(core::DeviceState& device, bool has_raw_pointers = false)
      : device_(&device), has_raw_pointers_(has_raw_pointers) {}

  AnyBuffer add_scratch(std::size_t bytes);
  void treat_as_scratch(const AnyBuffer& buffer);
  void add_label(Label label);

  // A node that is refused leaves no trace.
  void add_launch(const Kernel& kernel, const LaunchConfig& config,
                  std::span<const std::byte> packed, const core::References& references,
                  std::map<std::string, std::uint32_t> constants = {});
  void add_copy(const AnyBuffer& to, const AnyBuffer& from);
  void add_fill(const AnyBuffer& to, std::span<const std::byte> pattern);
  void add_matmul(const matmul::BoundRequest& product);

  // Throws a UsageError if other buffers make a copy, or a matrix product, overlap itself.
  void check(const Bindings& bindings) const;

  core::DeviceState& device() const { return *device_; }
  bool has_raw_pointers() const { return has_raw_pointers_; }
  const std::vector<Node>& nodes() const { return nodes_; }
  const Bindings& initial() const { return initial_; }
  const std::multimap<std::uint64_t, ParameterValue>& parameters() const { return parameters_; }
  // Whole buffers, by their first address.
  const std::map<std::uintptr_t, AnyBuffer>& scratch() const { return scratch_; }
  bool is_scratch(const AnyBuffer& buffer) const;
  // The label of the nearest buffer that holds this one, if any.
  const Label* label_of(const AnyBuffer& buffer) const;

 private:
  void check_usable(const AnyBuffer& buffer) const;
  void add_use(Node& node, std::size_t place, const AnyBuffer& buffer, bool may_write);
  void add_parameter(Node& node, const core::References::Parameter& parameter);
  void add_texture(Node& node, const core::References::Handle& handle);
  void add_raw_address(Node& node, std::size_t place, bool may_write);
  std::uint32_t add_value(std::string bytes);

  core::DeviceState* device_;
  bool has_raw_pointers_;
  std::vector<Node> nodes_;
  Bindings initial_;
  std::multimap<std::uint64_t, ParameterValue> parameters_;
  std::map<const core::TextureState*, std::uint32_t> texture_values_;
  std::map<std::uintptr_t, AnyBuffer> scratch_;
  std::map<std::uintptr_t, Label> labels_;
};

// Whether `part` is `whole` or a slice of it.
bool is_slice_of(const AnyBuffer& part, const AnyBuffer& whole);

}  // namespace lanewise::graph
