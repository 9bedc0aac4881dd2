#pragma once

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>

#include "lanewise/buffer.h"
#include "lanewise/device.h"
#include "lanewise/export.h"
#include "lanewise/stream.h"

namespace lanewise {

/// A process's place among those of a job, and among those on its machine.
struct Ranks {
  int rank = 0;
  int size = 1;
  int local_rank = 0;
  int local_size = 1;
};

enum class Reduction { sum, product, min, max };

/// One direction of an exchange between neighbours. A half whose rank is absent does nothing, as at
/// the edge of a domain.
struct Shift {
  AnyBuffer send;
  std::optional<int> destination;
  AnyBuffer receive;
  std::optional<int> source;
};

/// Moves the host's bytes between processes, at most 1 GiB in a piece. <lanewise/mpi.h> has one.
class LANEWISE_API Transport {
 public:
  struct Message {
    int rank;
    int tag;  ///< messages between two ranks with one tag arrive in order
    std::span<std::byte> bytes;
  };

  virtual ~Transport() = default;

  virtual Ranks ranks() const = 0;
  /// Fills `all` with the bytes of each rank on this machine, in their order.
  virtual void gather_local(std::span<const std::byte> own, std::span<std::byte> all) = 0;
  /// In place. The elements are integers, floats or doubles.
  virtual void all_reduce(std::span<std::byte> values, ElementType element, Reduction how) = 0;

  /// The bytes stay untouched until `finish_sends` returns.
  virtual void start_send(const Message& message) = 0;
  virtual void finish_sends() = 0;
  /// Waits for the next such message, and returns its size without receiving it.
  virtual std::size_t probe(int rank, int tag) = 0;
  virtual void receive(const Message& message) = 0;
};

/// The processes of a job, which divide their machines' devices and pass buffers to each other.
///
/// Every rank makes the same calls in the same order, from one thread at a time. Each call waits
/// for the stream's earlier work and for the other ranks, and the stream's later work sees its
/// result.
class LANEWISE_API Communicator {
 public:
  explicit Communicator(std::shared_ptr<Transport> transport);

  int rank() const { return ranks_.rank; }
  int size() const { return ranks_.size; }
  int local_rank() const { return ranks_.local_rank; }
  int local_size() const { return ranks_.local_size; }

  /// This rank's GPU if the machine has any, or else the CPU, whose cores the ranks divide. Call it
  /// before anything else uses the CPU device. It does not wait for other ranks.
  Device device(std::optional<DeviceKind> kind = {}) const;

  /// Replaces each element with the reduction of that element over all ranks.
  void all_reduce(const Stream& stream, const AnyBuffer& values,
                  Reduction how = Reduction::sum) const;

  /// Runs the shifts at once. Each sends to the shift in the same place of its destination's list.
  void exchange(const Stream& stream, std::span<const Shift> shifts) const;
  void exchange(const Stream& stream, std::initializer_list<Shift> shifts) const {
    exchange(stream, std::span(shifts));
  }

 private:
  std::shared_ptr<Transport> transport_;
  Ranks ranks_;
  // Among the local ranks that may run on this one's cores.
  int place_on_cores_ = 0;
  int ranks_on_cores_ = 0;
};

}  // namespace lanewise
