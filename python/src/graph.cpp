#include "graph.h"

#include <fmt/format.h>

#include "buffer.h"
#include "launch.h"
#include "matrices.h"
#include "recording.h"

namespace lanewise::python {
namespace {

using Number = decltype(Argument::Changing::value);

// What `Graph.record` returns, for `with`.
struct PendingRecording {
  GraphWithArrays graph;
  std::optional<Stream> stream;
};

Number to_number(nb::handle value) {
  if (ValueKind::of(value).sort == ValueKind::real) return nb::cast<double>(value);
  Number number;
  if (nb::try_cast(PyBool_Check(value.ptr()) ? nb::int_(value.is(Py_True)) : value, number))
    return number;
  throw UsageError(fmt::format("a parameter takes a number, not {}", name_of_type(value)));
}

// Each view of an array is a buffer of its own, so those within `original` are replaced one by one.
void bind(ExecutableWithArrays& self, nb::handle original, nb::handle replacement) {
  check_same_layout(original, replacement);
  Operands given;
  const AnyBuffer before = given.add(original, "the original");
  const AnyBuffer after = given.add(replacement, "the replacement");
  self.operands.owners.add(given.owners);
  const std::vector<AnyBuffer> views = self.operands.within(before);
  const bool is_alike = before.size() == after.size() &&
                        before.element_type() == after.element_type() &&
                        (before.is_read_only() || !after.is_read_only());
  const bool is_whole = nb::isinstance<Buffer>(original) || views.empty() || !is_alike;
  const ReleasedGil released;
  if (is_whole) return self.executable.bind(before, after);
  for (const AnyBuffer& view : views) {
    const std::size_t offset =
        static_cast<std::byte*>(view.address()) - static_cast<std::byte*>(before.address());
    self.executable.bind(view.read_only(), after.reinterpret({}).slice(offset, view.size()));
  }
}

void bind_executable(nb::module_& module) {
  using Self = const ExecutableWithArrays&;
  bind_record<ScratchUsage>(module, "ScratchUsage", "What became of a graph's scratch buffers.")
      .def_ro("declared_bytes", &ScratchUsage::declared_bytes)
      .def_ro("allocated_bytes", &ScratchUsage::allocated_bytes)
      .def_ro("vanished", &ScratchUsage::vanished);
  nb::class_<ExecutableWithArrays> type(module, "Executable",
                                        "A compiled graph. It keeps its arrays and code alive.");
  const auto def_query = [&]<class Result, class... Index>(
                             const char* name, Result (Executable::*query)(Index...) const,
                             const auto&... extra) {
    type.def(
        name, [query](Self self, Index... step) { return (self.executable.*query)(step...); },
        WithoutGil(), extra...);
  };
  def_query("operations", &Executable::operations, "The steps, in an order in which they may run.");
  def_query("originals", &Executable::originals, "The graph's nodes.");
  def_query("refusals", &Executable::refusals, "Why nodes were not fused.");
  def_query("scratch_usage", &Executable::scratch_usage);
  def_query("launches", &Executable::launches, "The name and the code of each kernel launch.");
  def_query("plan", &Executable::plan, "step"_a);
  def_query("listing", &Executable::listing, "step"_a);
  def_query("fallback_reason", &Executable::fallback_reason);
  def_query("explain", &Executable::explain, "The steps, the bytes saved and the refusals.");
  def_query("__repr__", &Executable::explain);
  def_query("to_dot", &Executable::to_dot, "The same in Graphviz's language.");
  type.def_ro("device", &ExecutableWithArrays::device)
      .def(
          "run",
          [](Self self, nb::handle stream) {
            if (Recording::find(self.device, stream)) {
              throw UsageError("cannot run an executable while a graph is being recorded");
            }
            Placement(self.device, self.operands.owners.now(), stream)
                .submit([&](const Stream& chosen) { self.executable.run(chosen); });
          },
          "stream"_a = nb::none())
      .def(
          "set",
          [](Self self, Argument::Changing parameter, nb::handle value) {
            parameter.value = to_number(value);
            const ReleasedGil released;
            visit_parameter(parameter,
                            [&](auto typed) { self.executable.set(typed, typed.initial); });
          },
          "parameter"_a, "value"_a, "Gives a parameter its value for later runs.")
      .def("bind", &bind, "original"_a, "replacement"_a,
           "In later runs `replacement` stands for `original`, as the graph was given it.")
      .def("_repr_html_", displayed_by("executable_html"));
}

Buffer scratch(GraphWithArrays& self, const Shape& shape, nb::handle dtype) {
  const DataType type(dtype);
  return {self.graph.scratch(Buffer::count_of(shape), type.element), type,
          Buffer::dimensions_of(shape)};
}

void add_launch(GraphWithArrays& self, nb::handle function, const nb::args& positional,
                const nb::kwargs& keywords) {
  if (!nb::isinstance<KernelWithOwners>(function) && !nb::hasattr(function, "_load")) {
    throw UsageError(fmt::format("expected a kernel, got {}", name_of_type(function)));
  }
  const bool is_raw = !nb::isinstance<KernelWithOwners>(function);
  const auto kernel =
      nb::cast<KernelWithOwners>(is_raw ? function.attr("_load")(self.graph.device()) : function);
  Call call = Call::spread(kernel, positional, keywords);
  if (!call.stream.is_none()) throw UsageError("a graph's node has no stream");
  call.config.cooperative |= is_raw && nb::cast<bool>(function.attr("enable_cooperative_groups"));
  self.graph.launch(kernel, call.config, call.arguments.convert(kernel, self.operands.get()));
}

void fill(GraphWithArrays& self, nb::handle buffer, nb::handle value) {
  const DataType type = Buffer::view(buffer).type;
  if (type.element.kind == Type::Kind::bfloat16 && !type.given.is_valid()) {
    throw UsageError("NumPy cannot write a bfloat16; reinterpret the buffer and give its bits");
  }
  const auto [pattern, holder] = read_contiguous(numpy().attr("array")(value, type.to_numpy()));
  self.graph.fill_bytes(self.operands->add(buffer, "the buffer"), pattern.place.memory);
}

void bind_recording(nb::module_& module, nb::class_<GraphWithArrays>& graph) {
  using Self = GraphWithArrays&;
  nb::class_<PendingRecording>(module, "Recording", "What `with graph.record():` holds.")
      .def("__enter__",
           [](const PendingRecording& self) {
             Recording::begin(self.graph, self.stream);
             return self.graph;
           })
      .def("__exit__",
           [](const PendingRecording& self, const nb::args&) { Recording::end(self.graph); });
  graph
      .def(
          "record",
          [](Self self, std::optional<Stream> stream) {
            return PendingRecording{self, std::move(stream)};
          },
          "stream"_a = nb::none(),
          "Within `with`, this thread's work is added instead of run: all of it, or one stream's.")
      .def(
          "record",
          [](Self self, const nb::callable& submit) {
            Recording::begin(self, std::nullopt);
            const nb::object result = nb::steal(PyObject_CallNoArgs(submit.ptr()));
            Recording::end(self);
            if (!result.is_valid()) throw nb::python_error();
          },
          "submit"_a, "Calls `submit`, and adds its work instead of running it.")
      .def(
          "__enter__",
          [](Self self) -> Self {
            Recording::begin(self, std::nullopt);
            return self;
          },
          nb::rv_policy::none)
      .def("__exit__", [](Self self, const nb::args&) { Recording::end(self); });
}

}  // namespace

void bind_graphs(nb::module_& module) {
  nb::class_<Argument::Changing>(module, "Parameter", "A number that may change between runs.")
      .def_ro("initial", &Argument::Changing::value);
  bind_settings<GraphOptions>(module, "GraphOptions", "How to compile a graph.")
      .def_rw("fuse", &GraphOptions::fuse);
  bind_executable(module);

  using Self = GraphWithArrays&;
  nb::class_<GraphWithArrays> type(
      module, "Graph", "Launches, copies, fills and matrix products, to fuse and run many times.");
  type.def(
          "__init__",
          [](GraphWithArrays* self, const std::optional<Device>& device) {
            new (self) GraphWithArrays{
                Graph(device ? *device : nb::cast<Device>(helper("_interop", "current_device")()))};
          },
          "device"_a = nb::none(),
          "By default on the GPU that the program is using, or else the CPU.")
      .def_prop_ro("device", [](Self self) { return self.graph.device(); })
      .def("scratch", &scratch, "shape"_a, "dtype"_a = "float32",
           "A buffer of zeros that only this graph's nodes can use. Fusion may make it vanish.")
      .def(
          "treat_as_scratch",
          [](Self self, nb::handle buffer) {
            const AnyBuffer memory = self.operands->add(buffer, "the buffer");
            // The rest of its array may be read, so the stores to a part stay.
            if (!Buffer::view(buffer).is_part_of_array) self.graph.treat_as_scratch(memory);
          },
          "buffer"_a, "Promises that nothing but the graph reads this buffer or array.")
      .def(
          "parameter",
          [](Self self, nb::handle initial) {
            return std::visit(
                [&](auto number) { return Argument::Changing(self.graph.parameter(number)); },
                to_number(initial));
          },
          "initial"_a, "A number that `Executable.set` can change. Other numbers are compiled in.")
      .def(
          "label",
          [](Self self, nb::handle buffer, std::string name, std::optional<Dimensions> dimensions) {
            self.graph.label(self.operands->add(buffer, "the buffer"), std::move(name),
                             dimensions ? std::move(*dimensions) : Buffer::view(buffer).shape);
          },
          "buffer"_a, "name"_a, "dimensions"_a = nb::none(), "Names a buffer in explanations.")
      .def("launch", &add_launch, "kernel"_a, "args"_a, "options"_a,
           "Adds a launch. After the kernel it takes what `Kernel.launch` does.")
      .def(
          "copy",
          [](Self self, nb::handle to, nb::handle from) {
            check_same_order(to, from);
            self.graph.copy(self.operands->add(to, "the destination"),
                            self.operands->add(from, "the source"));
          },
          "to"_a, "source"_a)
      .def("fill", &fill, "buffer"_a, "value"_a)
      .def(
          "matmul",
          [](Self self, const Matmul& product, nb::handle a, nb::handle b, nb::handle c,
             nb::handle bias) {
            const auto [fitted, buffers] = fit_to_arrays(product, *self.operands, a, b, c, bias);
            self.graph.matmul(fitted, buffers);
          },
          "product"_a, "a"_a, "b"_a, "c"_a, "bias"_a = nb::none())
      .def(
          "operations", [](Self self) { return self.graph.operations(); }, WithoutGil(),
          "The nodes so far, analysed.")
      .def(
          "compile",
          [](Self self, const std::optional<GraphOptions>& options, const nb::kwargs& fields) {
            const GraphOptions all = with_fields(options.value_or(GraphOptions{}), fields);
            return ExecutableWithArrays{without_gil([&] { return self.graph.compile(all); }),
                                        self.graph.device(), *self.operands};
          },
          "options"_a = nb::none(), "fields"_a, "Fuses the nodes, unless `fuse=False`.")
      .def("__repr__", displayed_by("graph_text"))
      .def("_repr_html_", displayed_by("graph_html"));
  bind_recording(module, type);
}

}  // namespace lanewise::python
