#pragma once

// The memory that a program holds by its address.

#include <optional>

#include "backend/replay.h"
#include "raw/device.h"

namespace lanewise::raw {

// What an address points into.
struct Place {
  Memory memory;
  int ordinal;
  unsigned flags;
  std::byte* start;
  std::size_t bytes;
};

// Empty for the host's ordinary memory, and for another library's.
LANEWISE_API std::optional<Place> locate(const void* address);

// Unlike AnyBuffer::address, for a copy or a fill, which tell a variable when they write it.
LANEWISE_API void* address_of(const AnyBuffer& variable);

// Memory that counts against its pool, if it has one, until its last owner is gone.
struct LANEWISE_API Block {
  Block(Device& device, std::size_t bytes, Memory memory, unsigned flags = 0,
        std::shared_ptr<Pool> pool = nullptr);
  Block(Device& device, AnyBuffer buffer);
  ~Block();
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  void* address() const { return buffer.address(); }

  Device& device;
  const AnyBuffer buffer;
  const std::shared_ptr<Pool> pool;
};

// The program owns a block from `hand_out` to `take_back`. The first is false if it did already.
// The second is null if the address is not the start of such a block.
LANEWISE_API bool hand_out(const std::shared_ptr<Block>& block);
LANEWISE_API std::shared_ptr<Block> take_back(const void* address);
void release_all(const Device& device);

// Waits for the device first, as CUDA does. `is_pinned` says which kind the address must be.
LANEWISE_API void release(void* address, bool is_pinned);
LANEWISE_API std::size_t free_bytes(Device& device);
LANEWISE_API void trim(Device& device);

// Device memory that someone else maps. Addresses lead to it for as long as the block lives.
LANEWISE_API std::shared_ptr<Block> adopt(Device& device, void* address, std::size_t bytes);

LANEWISE_API void register_host(Device& device, void* address, std::size_t bytes, unsigned flags);
LANEWISE_API void unregister_host(void* address);

// Refuses a range that leaves its allocation, that is no memory at all, or that the host owns
// although the program calls it the device's.
LANEWISE_API void check_range(const Device& device, const void* address, std::size_t bytes,
                              bool is_on_device);
// For copies and fills. One that `is_repeated` writes again whenever its graph runs.
void note_write(const void* address, bool is_repeated);
void note_write(const Device& device, const backend::CopyCommand& copy);

}  // namespace lanewise::raw
