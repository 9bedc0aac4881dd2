#include "cpu/audit/transfers.h"

#include "cpu/audit/allocations.h"

namespace lanewise::cpu::audit {
namespace {

// One side of a transfer. The host's ordinary memory has no part: it is used before the call
// returns.
class Side {
 public:
  Side(const void* start, Use use, backend::AddressMap& memory)
      : start(reinterpret_cast<std::uintptr_t>(start)),
        allocation(find_allocation(start)),
        use_(use),
        is_known_(memory.find(start) != nullptr) {}

  const std::uintptr_t start;
  const std::shared_ptr<Allocation> allocation;

  void add_row(std::uintptr_t address, std::size_t bytes) {
    if (!is_known_ || address < part_.end) return;
    part_.bytes[use_].add_range(address, bytes);
    part_.end = address + bytes;
  }
  void add_to(Footprint& footprint) {
    part_.begin = start;
    if (is_known_) footprint.parts.push_back(std::move(part_));
  }

 private:
  Use use_;
  bool is_known_;
  Footprint::Part part_;
};

}  // namespace

void note_transfer(Operation& operation, const backend::CopyCommand& copy,
                   backend::AddressMap& memory) {
  Side to(copy.to, Use::write, memory);
  Side from(copy.from, Use::read, memory);
  bool is_any_written = !from.allocation || copy.total_bytes() == 0;
  for (std::size_t slice = 0; slice < copy.slices; ++slice) {
    for (std::size_t row = 0; row < copy.rows; ++row) {
      const std::uintptr_t target =
          to.start + slice * copy.to_pitch.slice + row * copy.to_pitch.row;
      const std::uintptr_t source =
          from.start + slice * copy.from_pitch.slice + row * copy.from_pitch.row;
      to.add_row(target, copy.bytes);
      from.add_row(source, copy.bytes);
      is_any_written = is_any_written || from.allocation->is_any_written(source, copy.bytes);
      if (to.allocation)
        to.allocation->note_copy(target, from.allocation.get(), source, copy.bytes);
    }
  }
  const auto footprint = std::make_shared<Footprint>();
  to.add_to(*footprint);
  from.add_to(*footprint);
  operation.footprint = footprint;
  const bool is_to_host =
      to.allocation ? to.allocation->memory != Memory::device : !memory.find(copy.to);
  if (is_any_written || !is_to_host) return;
  report("copy" + operation.stack.key(), [&] {
    Report made{"uninitialised",
                "a copy to the host reads only uninitialised memory\n  at " +
                    from.allocation->place_of(from.start),
                {{"submitted", operation.stack}}};
    from.allocation->add_history(made);
    return made;
  });
}

void note_transfer(Operation& operation, const backend::FillCommand& fill,
                   backend::AddressMap& memory) {
  Side to(fill.to, Use::write, memory);
  const std::size_t row_bytes = fill.width * fill.word_bytes;
  const bool is_dense = fill.stride == row_bytes;
  for (std::size_t row = 0; row < (is_dense ? 1 : fill.count); ++row) {
    const std::size_t bytes = is_dense ? fill.total_bytes() : row_bytes;
    to.add_row(to.start + row * fill.stride, bytes);
    if (to.allocation) to.allocation->note_write(to.start + row * fill.stride, bytes);
  }
  const auto footprint = std::make_shared<Footprint>();
  to.add_to(*footprint);
  operation.footprint = footprint;
}

}  // namespace lanewise::cpu::audit
