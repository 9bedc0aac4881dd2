#pragma once

// What all runs of a sequence have had in common: its work and its buffers, and those integers that
// have never changed. A plan may rely on that. The other numbers are its parameters.

#include <map>

#include "core/allocation.h"
#include "window/entry.h"

namespace lanewise::window {

class Pattern {
 public:
  // A __constant__ variable whose value is known, and is treated as more arguments of its readers.
  struct Constant {
    std::string symbol;
    AnyBuffer storage;
    std::shared_ptr<const Parts> parts;
    Arguments value;  // the latest
  };

  // A scalar of an entry or, numbered after those, of a constant.
  struct Slot {
    std::uint32_t owner;
    Scalar scalar;
    std::uint64_t first_value;
    bool is_parameter;
    std::uint32_t leader;  // the first slot that has always been equal to it
  };

  enum class Fit { fits, widened, never };

  Pattern(core::DeviceState& device, std::span<const Entry> entries);

  // Takes in another run. A plan from before it was `widened` does not suit this one.
  Fit widen(std::span<const Entry> entries);

  core::DeviceState& device() const { return *device_; }
  const std::vector<Entry>& entries() const { return entries_; }
  const std::vector<Constant>& constants() const { return constants_; }
  const std::vector<std::uint32_t>& constants_of(const KernelOutline& kernel) const {
    return kernels_.at(&kernel).constants;
  }
  const std::vector<Slot>& slots() const { return slots_; }

  const Arguments& arguments_of(std::uint32_t owner, std::span<const Entry> entries) const {
    return owner < entries.size() ? entries[owner].arguments
                                  : constants_[owner - entries.size()].value;
  }
  std::uint64_t value_of(const Slot& slot, std::span<const Entry> entries) const {
    return slot.scalar.in(arguments_of(slot.owner, entries).bytes);
  }

 private:
  struct Reader {
    std::shared_ptr<const KernelOutline> outline;
    std::vector<std::uint32_t> constants;
  };

  void add_kernel(const Entry::Launch& launch);
  void add_slots(std::uint32_t owner, const Parts& parts);
  bool refresh(Constant& constant) const;
  void regroup(std::span<const Entry> entries);

  core::DeviceState* device_;
  std::vector<Entry> entries_;  // of the first run
  std::map<const KernelOutline*, Reader> kernels_;
  std::vector<Constant> constants_;
  std::vector<Slot> slots_;
};

}  // namespace lanewise::window
