#include "lanewise/communicator.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <vector>

#include "core/access.h"
#include "cpu/os/affinity.h"
#include "cpu/os/machine_limits.h"
#include "lanewise/error.h"
#include "ranks/staging.h"
#include "support/types.h"

namespace lanewise {
namespace {

using ranks::Staging;
using Message = Transport::Message;

// MPI counts in an int.
constexpr std::size_t piece_bytes = 1 << 30;
// A shift's place is its tag, and every MPI has this many.
constexpr std::size_t most_shifts = 32768;

// The last piece is the only short one, so a receiver can tell where a message of any size ends.
void for_each_piece(std::span<std::byte> bytes, auto use) {
  for (; bytes.size() >= piece_bytes; bytes = bytes.subspan(piece_bytes)) {
    use(bytes.first(piece_bytes));
  }
  use(bytes);
}

bool is_reducible(ElementType element) {
  if (element.kind == Type::Kind::floating) return element.size == 4 || element.size == 8;
  const bool is_integer =
      element.kind == Type::Kind::signed_integer || element.kind == Type::Kind::unsigned_integer;
  return is_integer && std::has_single_bit(element.size) && element.size <= 8;
}

// Open MPI saturates some narrow sums and wraps others, by their place in the message.
void reduce_as_words(Transport& transport, std::span<std::byte> values, std::size_t size,
                     Reduction how) {
  constexpr std::size_t most_words = 1 << 20;
  std::vector<std::uint32_t> words;
  for (; !values.empty(); values = values.subspan(words.size() * size)) {
    words.assign(std::min(values.size() / size, most_words), 0);
    for (std::size_t i = 0; i < words.size(); ++i) std::memcpy(&words[i], &values[i * size], size);
    transport.all_reduce(std::as_writable_bytes(std::span(words)), ElementType::of<std::uint32_t>(),
                         how);
    for (std::size_t i = 0; i < words.size(); ++i) std::memcpy(&values[i * size], &words[i], size);
  }
}

void check_rank(std::optional<int> rank, int size, std::size_t shift, std::string_view role) {
  if (!rank || (*rank >= 0 && *rank < size)) return;
  throw UsageError(fmt::format("the {} of shift {} is rank {}, but the ranks are 0 to {}", role,
                               shift, *rank, size - 1));
}

void check_no_overlap(std::span<const Shift> shifts) {
  struct Range {
    std::uintptr_t start;
    std::uintptr_t end;
    bool is_received;
  };
  std::vector<Range> ranges;
  const auto add = [&](const AnyBuffer& buffer, bool is_received) {
    if (buffer.empty()) return;
    ranges.push_back({core::start_of(buffer), core::end_of(buffer), is_received});
  };
  for (const Shift& shift : shifts) {
    if (shift.destination) add(shift.send, false);
    if (shift.source) add(shift.receive, true);
  }
  std::ranges::sort(ranges, {}, &Range::start);
  std::uintptr_t used_until = 0;
  std::uintptr_t received_until = 0;
  for (const Range& range : ranges) {
    if (range.start < (range.is_received ? used_until : received_until)) {
      throw UsageError("a buffer that an exchange receives into overlaps another of its buffers");
    }
    used_until = std::max(used_until, range.end);
    if (range.is_received) received_until = range.end;
  }
}

// Returns the size that was sent. What does not fit is taken too, so that its sender can go on.
std::size_t receive(Transport& transport, const Message& message) {
  for (std::size_t total = 0;;) {
    const std::size_t size = transport.probe(message.rank, message.tag);
    const bool fits = total + size <= message.bytes.size();
    std::vector<std::byte> unwanted(fits ? 0 : size);
    transport.receive(
        {message.rank, message.tag, fits ? message.bytes.subspan(total, size) : unwanted});
    total += size;
    if (size < piece_bytes) return total;
  }
}

}  // namespace

Communicator::Communicator(std::shared_ptr<Transport> transport)
    : transport_(std::move(transport)), ranks_(transport_->ranks()) {
  const cpu::Cores own = cpu::usable_cores();
  std::vector<cpu::Cores> all(local_size());
  transport_->gather_local(std::as_bytes(std::span(&own, 1)),
                           std::as_writable_bytes(std::span(all)));
  for (int other = 0; other < local_size(); ++other) {
    if (other != local_rank() && (all[other] & own).none()) continue;
    place_on_cores_ += other < local_rank();
    ++ranks_on_cores_;
  }
}

Device Communicator::device(std::optional<DeviceKind> kind) const {
  cpu::share_machine({place_on_cores_, ranks_on_cores_}, {local_rank(), local_size()});
  const int gpus = kind == DeviceKind::cpu ? 0 : Device::cuda_count();
  if (gpus > 0 || kind == DeviceKind::cuda) return Device::cuda(local_rank() % std::max(gpus, 1));

  const Device device = Device::cpu();
  if (device.properties().processors > cpu::thread_limit()) {
    throw UsageError(fmt::format(
        "the CPU device has started with {} threads, but the share of rank {} is {}: ask the "
        "communicator for the device before anything else uses it, or set LANEWISE_THREADS",
        device.properties().processors, rank(), cpu::thread_limit()));
  }
  return device;
}

void Communicator::all_reduce(const Stream& stream, const AnyBuffer& values, Reduction how) const {
  const ElementType element = values.element_type();
  if (!is_reducible(element)) {
    throw UsageError(fmt::format(
        "cannot reduce {}: the elements must be integers, float32 or float64", describe(element)));
  }
  Staging staging(stream);
  const std::span<std::byte> bytes = staging.add(values, Staging::Use::update);
  staging.begin();
  if (element.size < 4 && (how == Reduction::sum || how == Reduction::product)) {
    reduce_as_words(*transport_, bytes, element.size, how);
  } else {
    for_each_piece(bytes, [&](std::span<std::byte> piece) {
      if (!piece.empty()) transport_->all_reduce(piece, element, how);
    });
  }
  staging.end();
}

void Communicator::exchange(const Stream& stream, std::span<const Shift> shifts) const {
  if (shifts.size() > most_shifts) {
    throw UsageError(fmt::format("an exchange has at most {} shifts", most_shifts));
  }
  check_no_overlap(shifts);
  Staging staging(stream);
  std::vector<Message> sends;
  std::vector<Message> receives;
  for (int tag = 0; tag < std::ssize(shifts); ++tag) {
    const auto& [send, destination, receive, source] = shifts[tag];
    check_rank(destination, size(), tag, "destination");
    check_rank(source, size(), tag, "source");
    if (destination) sends.push_back({*destination, tag, staging.add(send, Staging::Use::read)});
    if (source) receives.push_back({*source, tag, staging.add(receive, Staging::Use::write)});
  }

  staging.begin();
  for (const Message& message : sends) {
    for_each_piece(message.bytes, [&](std::span<std::byte> piece) {
      transport_->start_send({message.rank, message.tag, piece});
    });
  }
  std::string mismatch;
  for (const Message& message : receives) {
    const std::size_t sent = receive(*transport_, message);
    if (sent == message.bytes.size()) continue;
    mismatch = fmt::format("shift {} receives {} bytes, but rank {} sent {}", message.tag,
                           message.bytes.size(), message.rank, sent);
  }
  transport_->finish_sends();
  if (!mismatch.empty()) throw UsageError(mismatch);
  staging.end();
}

}  // namespace lanewise
