#include "launch.h"

#include <fmt/format.h>

#include "recording.h"

namespace lanewise::python {
namespace {

Dim3 read_extent(nb::handle value, const char* name) {
  if (!value.is_valid()) throw UsageError(fmt::format("the launch needs a {}", name));
  if (const std::optional<Dim3> extent = to_dim3(value)) return *extent;
  throw UsageError(
      fmt::format("the {} must be one to three integers, not {}", name, nb::repr(value).c_str()));
}

nb::tuple tuple_of(nb::handle values) {
  if (!values.is_valid()) return {};
  if (PyTuple_CheckExact(values.ptr())) return nb::borrow<nb::tuple>(values);
  if (PyTuple_Check(values.ptr()) || PyList_Check(values.ptr())) return nb::tuple(values);
  throw UsageError(
      fmt::format("the kernel's arguments must be in a tuple, not a {}", name_of_type(values)));
}

// The parts of a call, each null until it is given.
struct Parts {
  nb::handle grid, block, values, shared_bytes, stream, cooperative;

  void add_keywords(nb::handle keywords) {
    if (!keywords.is_valid()) return;
    for (const auto [key, value] : nb::borrow<nb::dict>(keywords)) {
      const auto name = nb::cast<std::string_view>(key);
      nb::handle& part = named(name);
      if (part.is_valid()) throw UsageError(fmt::format("the launch was given '{}' twice", name));
      part = value;
    }
  }

  nb::handle& named(std::string_view name) {
    if (name == "shared_mem" || name == "shared_bytes") return shared_bytes;
    if (name == "stream") return stream;
    if (name == "args") return values;
    if (name == "grid") return grid;
    if (name == "block") return block;
    if (name == "cooperative") return cooperative;
    throw UsageError(fmt::format("a launch has no option '{}'", name));
  }

  Call finish(LaunchConfig config) const {
    if (shared_bytes.is_valid() && !nb::try_cast(shared_bytes, config.shared_bytes)) {
      throw UsageError("the bytes of shared memory must be an integer");
    }
    if (cooperative.is_valid()) config.cooperative = static_cast<bool>(nb::bool_(cooperative));
    return {config, stream.is_valid() ? stream : nb::handle(Py_None), Arguments(tuple_of(values))};
  }
  Call finish() const { return finish({read_extent(grid, "grid"), read_extent(block, "block")}); }
};

}  // namespace

Call Call::with_tuple(nb::handle positional, nb::handle keywords) {
  Parts parts;
  const std::array in_order{&parts.grid, &parts.block, &parts.values};
  const Py_ssize_t count = Py_SIZE(positional.ptr());
  if (count > std::ssize(in_order)) {
    throw UsageError("call a kernel as kernel(grid, block, (first, second, ...))");
  }
  for (Py_ssize_t i = 0; i < count; ++i) *in_order[i] = PyTuple_GetItem(positional.ptr(), i);
  parts.add_keywords(keywords);
  return parts.finish();
}

Call Call::spread(const Kernel& kernel, nb::handle positional, nb::handle keywords) {
  const Py_ssize_t count = PyTuple_Size(positional.ptr());
  Py_ssize_t used = 0;
  const auto next = [&] {
    return nb::handle(used < count ? PyTuple_GetItem(positional.ptr(), used++) : nullptr);
  };
  Parts parts;
  parts.grid = next();
  if (parts.grid.is_valid() && nb::isinstance<Stream>(parts.grid)) {
    parts.stream = std::exchange(parts.grid, next());
  }
  const bool has_config = parts.grid.is_valid() && nb::isinstance<LaunchConfig>(parts.grid);
  if (!has_config) parts.block = next();
  const nb::object rest = nb::steal(PyTuple_GetSlice(positional.ptr(), used, count));
  if (used < count) parts.values = rest;
  const std::vector<Field>& parameters = kernel.signature().parameters;
  const bool takes_one_struct = parameters.size() == 1 && !parameters[0].type.fields.empty();
  if (count - used == 1 && !takes_one_struct) {
    if (const nb::handle only = next(); PyTuple_Check(only.ptr())) parts.values = only;
  }
  parts.add_keywords(keywords);
  return has_config ? parts.finish(nb::cast<LaunchConfig>(parts.grid)) : parts.finish();
}

void launch(const KernelWithOwners& kernel, Call& call, Owners more_owners) {
  const Device device = kernel.device();
  if (const Recording* recording = Recording::find(device, call.stream)) {
    recording->operands().owners.add(more_owners);
    return kernel.launch(recording->stream(), call.config,
                         call.arguments.convert(kernel, &recording->operands()));
  }
  const Kernel::Arguments arguments = call.arguments.convert(kernel);
  more_owners |= call.arguments.owners();
  Placement(device, more_owners, call.stream)
      .submit([&](const Stream& stream) { kernel.launch(stream, call.config, arguments); },
              call.arguments.holder());
}

void raise_current_exception() noexcept {
  try {
    nb::cpp_function([thrown = std::current_exception()] { std::rethrow_exception(thrown); })();
  } catch (nb::python_error& error) {
    error.restore();
  }
}

}  // namespace lanewise::python
