#pragma once

// A Communicator over MPI. It is all inline, and so suits any implementation: link lanewise::mpi.

#include <mpi.h>

#include <array>
#include <bit>
#include <memory>
#include <string>
#include <vector>

#include "lanewise/communicator.h"
#include "lanewise/error.h"

namespace lanewise::mpi {

/// Uses its own copy of the communicator, so its messages never meet the program's.
class MpiTransport final : public Transport {
 public:
  explicit MpiTransport(MPI_Comm communicator) {
    if (!is_running()) throw UsageError("MPI is not running: call MPI_Init first");
    if (communicator == MPI_COMM_NULL) throw UsageError("the MPI communicator is null");
    check(MPI_Comm_dup(communicator, &all_));
    check(MPI_Comm_set_errhandler(all_, MPI_ERRORS_RETURN));
    check(MPI_Comm_split_type(all_, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &local_));
  }
  ~MpiTransport() override {
    if (!is_running()) return;
    MPI_Comm_free(&local_);
    MPI_Comm_free(&all_);
  }
  MpiTransport(const MpiTransport&) = delete;
  MpiTransport& operator=(const MpiTransport&) = delete;

  Ranks ranks() const override {
    Ranks ranks;
    check(MPI_Comm_rank(all_, &ranks.rank));
    check(MPI_Comm_size(all_, &ranks.size));
    check(MPI_Comm_rank(local_, &ranks.local_rank));
    check(MPI_Comm_size(local_, &ranks.local_size));
    return ranks;
  }

  void gather_local(std::span<const std::byte> own, std::span<std::byte> all) override {
    check(
        MPI_Allgather(own.data(), count(own), MPI_BYTE, all.data(), count(own), MPI_BYTE, local_));
  }

  void all_reduce(std::span<std::byte> values, ElementType element, Reduction how) override {
    const std::array<MPI_Op, 4> operations{MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX};
    check(MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size() / element.size),
                        datatype(element), operations.at(static_cast<std::size_t>(how)), all_));
  }

  void start_send(const Message& message) override {
    check(MPI_Isend(message.bytes.data(), count(message.bytes), MPI_BYTE, message.rank, message.tag,
                    all_, &sends_.emplace_back(MPI_REQUEST_NULL)));
  }

  void finish_sends() override {
    check(MPI_Waitall(static_cast<int>(sends_.size()), sends_.data(), MPI_STATUSES_IGNORE));
    sends_.clear();
  }

  std::size_t probe(int rank, int tag) override {
    MPI_Status status;
    int size = 0;
    check(MPI_Probe(rank, tag, all_, &status));
    check(MPI_Get_count(&status, MPI_BYTE, &size));
    return static_cast<std::size_t>(size);
  }

  void receive(const Message& message) override {
    check(MPI_Recv(message.bytes.data(), count(message.bytes), MPI_BYTE, message.rank, message.tag,
                   all_, MPI_STATUS_IGNORE));
  }

 private:
  static bool is_running() {
    int started = 0;
    int ended = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    return started != 0 && ended == 0;
  }

  static void check(int status) {
    if (status == MPI_SUCCESS) return;
    std::array<char, MPI_MAX_ERROR_STRING> text{};
    int length = 0;
    MPI_Error_string(status, text.data(), &length);
    throw DeviceError(std::string("MPI failed: ") + text.data());
  }

  static int count(std::span<const std::byte> bytes) { return static_cast<int>(bytes.size()); }

  static MPI_Datatype datatype(ElementType element) {
    if (element.kind == Type::Kind::floating) return element.size == 4 ? MPI_FLOAT : MPI_DOUBLE;
    using BySize = std::array<MPI_Datatype, 4>;
    const BySize types = element.kind == Type::Kind::signed_integer
                             ? BySize{MPI_INT8_T, MPI_INT16_T, MPI_INT32_T, MPI_INT64_T}
                             : BySize{MPI_UINT8_T, MPI_UINT16_T, MPI_UINT32_T, MPI_UINT64_T};
    return types.at(static_cast<std::size_t>(std::countr_zero(element.size)));
  }

  MPI_Comm all_ = MPI_COMM_NULL;
  MPI_Comm local_ = MPI_COMM_NULL;
  std::vector<MPI_Request> sends_;
};

/// Every rank of `ranks` calls this, after MPI_Init.
inline Communicator communicator(MPI_Comm ranks = MPI_COMM_WORLD) {
  return Communicator(std::make_shared<MpiTransport>(ranks));
}

}  // namespace lanewise::mpi
