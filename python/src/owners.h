#pragma once

// Ordering work with the libraries whose arrays it uses.

#include <algorithm>
#include <cstdint>
#include <set>

#include "binding.h"
#include "dlpack.h"
#include "threads.h"

namespace lanewise::python {

// The stream that an array names as its own, which lasts as long as the array.
struct NamedStream {
  std::shared_ptr<const void> array;
  Stream stream;
};

// A set of those who use some memory, each on a stream of its own.
struct Owners {
  std::uint32_t bits = 0;
  std::vector<std::shared_ptr<const NamedStream>> named;

  // The library behind an exchange API, such as PyTorch.
  static Owners of(const dlpack::Exchange& library);
  // For memory that could be anyone's: the host, or each array library that has started the GPU.
  static Owners anyone(const Device& device);

  bool includes(const Owners& other) const { return (bits & other.bits) != 0; }
  Owners& operator|=(const Owners& other) {
    bits |= other.bits;
    for (const auto& stream : other.named) {
      if (std::ranges::count(named, stream) == 0) named.push_back(stream);
    }
    return *this;
  }
};

namespace owner {
constexpr Owners lanewise{1};  // on the device's default stream
constexpr Owners host{2};      // looks at any time, so the work must have finished on return
constexpr Owners legacy_stream{4};
constexpr Owners cupy{8};
// Whoever it was handed to, which may be a library that had not started the GPU by then.
constexpr Owners borrower{16};
}  // namespace owner

// The owners of work that is kept to run later, when its buffers may have gained more.
class KeptOwners {
 public:
  void add(const Owners& owners) { fixed_ |= owners; }
  void add(std::shared_ptr<const Owners> owners) { growing_.insert(std::move(owners)); }
  void add(const KeptOwners& others);

  Owners now() const;

 private:
  Owners fixed_;
  std::set<std::shared_ptr<const Owners>> growing_;
};

// Null unless the type offers one that can describe its arrays.
const dlpack::Exchange* find_exchange(nb::handle type);

// From a Stream, another library's stream, or a cudaStream_t as an integer.
Stream to_stream(const Device& device, nb::handle stream);

// The stream for a piece of work, and the owners' other streams, which it is joined with.
class Placement {
 public:
  // `chosen` is the user's stream, or None for that of the first owner.
  Placement(const Device& device, const Owners& owners, nb::handle chosen);
  Placement(Stream chosen, const Owners& owners);

  // Calls `enqueue` with the stream, without the GIL. `in_use` holds the arrays.
  void submit(const auto& enqueue, nb::handle in_use = nb::none()) const {
    try {
      const StopsOnCtrlC stops;
      const ReleasedGil released;
      for (const Stream& other : others_) stream_->wait(other.record());
      enqueue(*stream_);
      for (const Stream& other : others_) other.wait(stream_->record());
      if (!must_finish_) return;
      if (stream_->is_idle() || !is_main_thread()) return stream_->synchronize();
    } catch (const DeviceError&) {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      throw;
    }
    wait_for(*stream_, in_use);
  }

 private:
  void add_owners(const Device& device, const Owners& owners);
  void add(Stream stream);

  std::optional<Stream> stream_;
  std::vector<Stream> others_;
  bool must_finish_ = false;
};

// Waits for the device, and for what the owners have given their current streams.
void wait_for(const Device& device, const Owners& owners);

}  // namespace lanewise::python
