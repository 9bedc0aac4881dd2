#include "lanewise/communicator.h"

#include <fmt/format.h>

#include <tuple>

#include "recording.h"

namespace lanewise::python {
namespace {

nb::object view_of(std::span<const std::byte> bytes, int access = PyBUF_WRITE) {
  static char nothing;  // Python refuses a null pointer
  char* data =
      bytes.empty() ? &nothing : const_cast<char*>(reinterpret_cast<const char*>(bytes.data()));
  return nb::steal(PyMemoryView_FromMemory(data, std::ssize(bytes), access));
}

// Calls the methods of a transport that is written in Python: see lanewise/mpi.py.
class PythonTransport final : public Transport {
 public:
  explicit PythonTransport(nb::handle object) : object_(object), owner_(keep(object)) {}

  Ranks ranks() const override {
    const nb::gil_scoped_acquire gil;
    return std::make_from_tuple<Ranks>(nb::cast<std::array<int, 4>>(object_.attr("ranks")()));
  }

  void gather_local(std::span<const std::byte> own, std::span<std::byte> all) override {
    const nb::gil_scoped_acquire gil;
    object_.attr("gather_local")(view_of(own, PyBUF_READ), view_of(all));
  }

  void all_reduce(std::span<std::byte> values, ElementType element, Reduction how) override {
    const nb::gil_scoped_acquire gil;
    const char letter = element.kind == Type::Kind::floating         ? 'f'
                        : element.kind == Type::Kind::signed_integer ? 'i'
                                                                     : 'u';
    object_.attr("all_reduce")(view_of(values), fmt::format("{}{}", letter, element.size), how);
  }

  void start_send(const Message& message) override { pass("start_send", message); }
  void receive(const Message& message) override { pass("receive", message); }

  void finish_sends() override {
    const nb::gil_scoped_acquire gil;
    object_.attr("finish_sends")();
  }

  std::size_t probe(int rank, int tag) override {
    const nb::gil_scoped_acquire gil;
    return nb::cast<std::size_t>(object_.attr("probe")(rank, tag));
  }

 private:
  void pass(const char* method, const Message& message) const {
    const nb::gil_scoped_acquire gil;
    object_.attr(method)(message.rank, message.tag, view_of(message.bytes));
  }

  nb::handle object_;
  std::shared_ptr<const void> owner_;
};

void all_reduce(const Communicator& self, const Stream& stream, nb::handle values, Reduction how) {
  submit_or_record(nb::cast(stream), [&](Operands& operands) -> Submit {
    return [&, buffer = operands.add(values, "the values")](const Stream& chosen) {
      self.all_reduce(chosen, buffer, how);
    };
  });
}

// A half without a rank needs no array.
std::pair<AnyBuffer, std::optional<int>> read_half(Operands& operands, nb::handle shift,
                                                   const char* array, const char* role) {
  const nb::object rank = shift.attr(role);
  if (rank.is_none()) return {};
  int number = 0;
  if (!nb::try_cast(rank, number)) {
    throw UsageError(fmt::format("a shift's {} must be a rank or None", role));
  }
  return {operands.add(shift.attr(array), fmt::format("a shift's '{}'", array)), number};
}

void exchange(const Communicator& self, const Stream& stream,
              const nb::typed<nb::iterable, nb::object>& given) {
  submit_or_record(nb::cast(stream), [&](Operands& operands) -> Submit {
    std::vector<Shift> shifts;
    for (const nb::handle shift : given) {
      const auto [send, destination] = read_half(operands, shift, "send", "destination");
      const auto [receive, source] = read_half(operands, shift, "receive", "source");
      shifts.push_back({send, destination, receive, source});
    }
    return [&self, shifts](const Stream& chosen) { self.exchange(chosen, shifts); };
  });
}

}  // namespace

void bind_communicator(nb::module_& module) {
  bind_enum<Reduction>(module, "Reduction",
                       {{"sum", Reduction::sum},
                        {"product", Reduction::product},
                        {"min", Reduction::min},
                        {"max", Reduction::max}});

  nb::class_<Communicator>(module, "Communicator",
                           "The processes of a job. lanewise.mpi.communicator() makes one.")
      .def(
          "__init__",
          [](Communicator* self, nb::handle transport) {
            new (self) Communicator(std::make_shared<PythonTransport>(transport));
          },
          "transport"_a)
      .def_prop_ro("rank", &Communicator::rank)
      .def_prop_ro("size", &Communicator::size)
      .def_prop_ro("local_rank", &Communicator::local_rank)
      .def_prop_ro("local_size", &Communicator::local_size)
      .def("device", &Communicator::device, "kind"_a = nb::none(), WithoutGil(),
           "This rank's GPU, or else the CPU with this rank's share of the cores.")
      .def("all_reduce", &all_reduce, "stream"_a, "values"_a, "how"_a = Reduction::sum,
           "Replaces each element with the reduction of that element over all ranks.")
      .def("exchange", &exchange, "stream"_a, "shifts"_a,
           "Runs each lanewise.mpi.Shift against that in the same place of the other rank's list.");
}

}  // namespace lanewise::python
