#include <fmt/format.h>

#include "matrices.h"
#include "recording.h"

namespace lanewise::python {
namespace {

// Python's Event.
struct EventOnDevice {
  Event event;
  Device device;
};

void copy(nb::handle self, nb::handle to, nb::handle from) {
  check_same_order(to, from);
  submit_or_record(self, [&](Operands& operands) -> Submit {
    return [to = operands.add(to, "the destination"), from = operands.add(from, "the source")](
               const Stream& stream) { stream.copy(to, from); };
  });
}

void zero(nb::handle self, nb::handle buffer) {
  submit_or_record(self, [&](Operands& operands) -> Submit {
    return [to = operands.add(buffer, "the buffer")](const Stream& stream) { stream.zero(to); };
  });
}

void matmul(nb::handle self, const Matmul& product, nb::handle a, nb::handle b, nb::handle c,
            nb::handle bias) {
  submit_or_record(self, [&](Operands& operands) -> Submit {
    return [fitted = fit_to_arrays(product, operands, a, b, c, bias)](const Stream& stream) {
      stream.matmul(fitted.first, fitted.second);
    };
  });
}

std::uintptr_t native_handle(const Stream& stream) {
  return reinterpret_cast<std::uintptr_t>(stream.native_handle());
}

}  // namespace

void bind_streams(nb::module_& module) {
  using Point = const EventOnDevice&;
  nb::class_<EventOnDevice>(module, "Event", "A point in a stream.")
      .def("is_done", [](Point self) { return self.event.is_done(); })
      .def("synchronize", [](Point self) { wait_for(self.event, self.device); })
      .def(
          "milliseconds_since",
          [](Point self, Point start) {
            wait_for(self.event, self.device);
            return without_gil([&] { return self.event.milliseconds_since(start.event); });
          },
          "start"_a, "The device's time from `start` to this event. Waits for both.");

  nb::class_<Stream>(module, "Stream", "A queue of work that runs in order.")
      .def_prop_ro("device", &Stream::device)
      .def_prop_ro("native_handle", &native_handle, "The cudaStream_t; 0 on the CPU.")
      .def("__cuda_stream__", [](const Stream& self) { return std::pair(0, native_handle(self)); })
      .def("__eq__", &Stream::operator==, nb::is_operator())
      .def("__hash__", &native_handle)
      .def("__repr__",
           [](const Stream& self) { return fmt::format("<Stream on {}>", self.device().id()); })
      .def("copy", &copy, "to"_a, "source"_a, "Copies between buffers or arrays of one size.")
      .def("zero", &zero, "buffer"_a)
      .def("matmul", &matmul, "product"_a, "a"_a, "b"_a, "c"_a, "bias"_a = nb::none())
      .def(
          "record", [](const Stream& self) { return EventOnDevice{self.record(), self.device()}; },
          WithoutGil())
      .def(
          "wait", [](const Stream& self, Point event) { self.wait(event.event); }, "event"_a,
          WithoutGil(), "Later work on this stream starts after the event.")
      .def("is_idle", &Stream::is_idle)
      .def("is_captured", &Stream::is_captured)
      .def("synchronize", [](const Stream& self) { wait_for(self); });
}

}  // namespace lanewise::python
