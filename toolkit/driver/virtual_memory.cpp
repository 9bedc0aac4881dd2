// Ranges of addresses that a program reserves, and fills with memory piece by piece.

#include <sys/mman.h>
#include <unistd.h>

#include "driver/call.h"
#include "support/aligned_bytes.h"

using namespace lanewise;
using namespace lanewise::driver;

namespace {

constexpr size_t granule = 2 << 20;  // as on a GPU

bool is_on_gpu() { return raw::Device::at(0).services != nullptr; }

// On the CPU it is a file, so that it can be mapped at several addresses.
struct Physical {
  ~Physical() {
    if (file >= 0) close(file);
  }

  raw::Device& device;
  size_t bytes;
  int file = -1;
};

using Physicals = runtime::Handles<Physical, Status::invalid_value>;

class AddressSpace {
 public:
  static AddressSpace& get() {
    static auto& instance = *new AddressSpace;
    return instance;
  }

  void reserve(CUdeviceptr start, size_t bytes) { reserved_[start] = bytes; }
  void free(CUdeviceptr start, size_t bytes) {
    require(reserved_.contains(start) && reserved_.at(start) == bytes && is_vacant(start, bytes));
    reserved_.erase(start);
  }

  bool can_map(CUdeviceptr start, size_t bytes) const {
    const auto next = reserved_.upper_bound(start);
    return next != reserved_.begin() &&
           start + bytes <= std::prev(next)->first + std::prev(next)->second &&
           is_vacant(start, bytes);
  }
  // Whether the range is made of whole pieces.
  bool is_mapped(CUdeviceptr start, size_t bytes) const {
    CUdeviceptr next = start;
    while (next < start + bytes && pieces_.contains(next)) next += pieces_.at(next).bytes;
    return bytes != 0 && next == start + bytes;
  }

  void map(CUdeviceptr start, size_t bytes, raw::Device& device) {
    pieces_[start] = {bytes, &device};
    announce();
  }
  void unmap(CUdeviceptr start, size_t bytes) {
    pieces_.erase(pieces_.find(start), pieces_.lower_bound(start + bytes));
    announce();
  }

  std::mutex mutex;

 private:
  struct Piece {
    size_t bytes;
    raw::Device* device;
  };

  bool is_vacant(CUdeviceptr start, size_t bytes) const {
    const auto next = pieces_.lower_bound(start + bytes);
    return next == pieces_.begin() ||
           std::prev(next)->first + std::prev(next)->second.bytes <= start;
  }

  // An array may span neighbouring pieces, so each run of them is one allocation.
  void announce() {
    std::map<CUdeviceptr, Piece> runs;
    Piece* last = nullptr;
    CUdeviceptr end = 0;
    for (const auto& [start, piece] : pieces_) {
      if (last && start == end) {
        last->bytes += piece.bytes;
      } else {
        last = &(runs[start] = piece);
      }
      end = start + piece.bytes;
    }
    std::erase_if(blocks_, [&](const auto& block) {
      return !runs.contains(block.first) ||
             runs.at(block.first).bytes != block.second->buffer.size_bytes();
    });
    for (const auto& [start, run] : runs) {
      if (!blocks_.contains(start))
        blocks_[start] = raw::adopt(*run.device, pointer(start), run.bytes);
    }
  }

  std::map<CUdeviceptr, size_t> reserved_;
  std::map<CUdeviceptr, Piece> pieces_;
  std::map<CUdeviceptr, std::shared_ptr<raw::Block>> blocks_;
};

CUresult change(CUdeviceptr start, size_t bytes, const auto& body) {
  return call_anywhere([&] {
    require(bytes != 0 && (start | bytes) % granule == 0 && start + bytes > start);
    const std::scoped_lock lock(AddressSpace::get().mutex);
    body(AddressSpace::get());
  });
}

void* map_pages(void* start, size_t bytes, int flags, int file = -1) {
  void* mapped = mmap(start, bytes, PROT_NONE, flags | (start ? MAP_FIXED : 0), file, 0);
  require(mapped != MAP_FAILED, Status::out_of_memory);
  return mapped;
}

void* map_nothing(void* start, size_t bytes) {
  return map_pages(start, bytes, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE);
}

CUdeviceptr reserve_pages(size_t bytes, size_t alignment) {
  require(bytes + alignment > bytes, Status::out_of_memory);
  const CUdeviceptr room = number(map_nothing(nullptr, bytes + alignment));
  const CUdeviceptr start = align_up(room, alignment);
  if (start != room) munmap(pointer(room), start - room);
  munmap(pointer(start + bytes), room + alignment - start);
  return start;
}

raw::Device& device_for(const CUmemAllocationProp& properties) {
  require(properties.type == CU_MEM_ALLOCATION_TYPE_PINNED);
  if (properties.location.type != CU_MEM_LOCATION_TYPE_DEVICE) lack("virtual memory of the host");
  return raw::Device::at(properties.location.id);
}

}  // namespace

CUresult cuMemGetAllocationGranularity(size_t* bytes, const CUmemAllocationProp* properties,
                                       CUmemAllocationGranularity_flags which) {
  return call_anywhere([&] {
    at(bytes) = granule;
    if (device_for(at(properties)).services)
      call_nvidias("cuMemGetAllocationGranularity", bytes, properties, which);
  });
}

CUresult cuMemAddressReserve(CUdeviceptr* address, size_t bytes, size_t alignment, CUdeviceptr hint,
                             unsigned long long flags) {
  return change(0, bytes, [&](AddressSpace& space) {
    require(address && flags == 0 && (alignment & (alignment - 1)) == 0);
    if (is_on_gpu()) {
      call_nvidias("cuMemAddressReserve", address, bytes, alignment, hint, flags);
    } else {
      *address = reserve_pages(bytes, std::max(alignment, granule));
    }
    space.reserve(*address, bytes);
  });
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t bytes) {
  return change(address, bytes, [&](AddressSpace& space) {
    space.free(address, bytes);
    if (is_on_gpu()) return call_nvidias("cuMemAddressFree", address, bytes);
    munmap(pointer(address), bytes);
  });
}

CUresult cuMemCreate(CUmemGenericAllocationHandle* memory, size_t bytes,
                     const CUmemAllocationProp* properties, unsigned long long flags) {
  return change(0, bytes, [&](AddressSpace&) {
    require(memory && flags == 0);
    const auto made = std::make_shared<Physical>(device_for(at(properties)), bytes);
    if (is_on_gpu()) {
      call_nvidias("cuMemCreate", memory, bytes, properties, flags);
    } else {
      made->file = memfd_create("lanewise", MFD_CLOEXEC);
      require(bytes <= raw::free_bytes(made->device) &&
                  ftruncate(made->file, static_cast<off_t>(bytes)) == 0,
              Status::out_of_memory);
      *memory = number(made.get());
    }
    Physicals::add<void*>(made, pointer(*memory));
  });
}

CUresult cuMemRelease(CUmemGenericAllocationHandle memory) {
  return call_anywhere([&] {
    if (Physicals::take(pointer(memory))->device.services) call_nvidias("cuMemRelease", memory);
  });
}

CUresult cuMemMap(CUdeviceptr address, size_t bytes, size_t offset,
                  CUmemGenericAllocationHandle memory, unsigned long long flags) {
  return change(address, bytes, [&](AddressSpace& space) {
    const std::shared_ptr<Physical> physical = Physicals::at(pointer(memory));
    require(flags == 0 && offset == 0 && bytes <= physical->bytes && space.can_map(address, bytes));
    if (is_on_gpu()) {
      call_nvidias("cuMemMap", address, bytes, offset, memory, flags);
    } else {
      map_pages(pointer(address), bytes, MAP_SHARED, physical->file);
    }
    space.map(address, bytes, physical->device);
  });
}

// Work that is submitted may still use the memory.
CUresult cuMemUnmap(CUdeviceptr address, size_t bytes) {
  call_anywhere([] { std::ranges::for_each(raw::Device::all(), &raw::Device::synchronize); });
  return change(address, bytes, [&](AddressSpace& space) {
    require(space.is_mapped(address, bytes));
    space.unmap(address, bytes);
    if (is_on_gpu()) return call_nvidias("cuMemUnmap", address, bytes);
    map_nothing(pointer(address), bytes);
  });
}

// The CPU's devices share their pages, so only a call for all of them can restrict the memory.
CUresult cuMemSetAccess(CUdeviceptr address, size_t bytes, const CUmemAccessDesc* accesses,
                        size_t count) {
  return change(address, bytes, [&](const AddressSpace& space) {
    require(accesses && count != 0 && space.is_mapped(address, bytes));
    if (is_on_gpu()) return call_nvidias("cuMemSetAccess", address, bytes, accesses, count);
    static_assert(CU_MEM_ACCESS_FLAGS_PROT_READWRITE == (PROT_READ | PROT_WRITE));
    const int most =
        std::ranges::max(std::span(accesses, count), {}, &CUmemAccessDesc::flags).flags;
    const bool speaks_for_all = count >= raw::Device::all().size();
    require(mprotect(pointer(address), bytes, speaks_for_all ? most : PROT_READ | PROT_WRITE) == 0);
  });
}
