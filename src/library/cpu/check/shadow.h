#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <unordered_map>
#include <vector>

#include "cpu/check/threads.h"

namespace lanewise::cpu::check {

// The accesses that a cell of memory remembers. "Marked" ones are atomic or volatile.
enum class Slot { write, marked_write, read, other_read, marked_read, other_marked_read, count };

// The history of memory. A page's cells are as large as its accesses have allowed so far, and each
// slot costs memory only in the pages that use it.
class Shadow {
 public:
  static constexpr std::size_t page_bytes = 1024;

  struct Page {
    unsigned cell_shift = 4;
    std::array<std::vector<Access>, static_cast<std::size_t>(Slot::count)> slots;

    void split_cells(unsigned shift);
  };

  class Cell {
   public:
    Cell(Page& page, std::size_t index) : page_(page), index_(index) {}

    Access get(Slot slot) const { return plane(slot).empty() ? Access{} : plane(slot)[index_]; }
    void set(Slot slot, const Access& access) const {
      if (plane(slot).empty()) plane(slot).resize(page_bytes >> page_.cell_shift);
      plane(slot)[index_] = access;
    }
    void clear(Slot slot) const {
      if (!plane(slot).empty()) plane(slot)[index_] = {};
    }

   private:
    std::vector<Access>& plane(Slot slot) const {
      return page_.slots[static_cast<std::size_t>(slot)];
    }

    Page& page_;
    std::size_t index_;
  };

  void for_each_cell(std::uintptr_t address, std::size_t bytes, auto visit) {
    const unsigned shift = std::countr_zero(address | bytes);
    for (const std::uintptr_t end = address + bytes; address < end;) {
      Page& page = page_at(address / page_bytes);
      if (shift < page.cell_shift) page.split_cells(shift);
      visit(Cell(page, address % page_bytes >> page.cell_shift));
      address += std::size_t{1} << page.cell_shift;
    }
  }

  void forget(std::uintptr_t begin, std::uintptr_t end);

 private:
  Page& page_at(std::uintptr_t number) {
    auto& [cached, page] = recent_[number % recent_.size()];
    if (cached != number || !page) recent_[number % recent_.size()] = {number, &pages_[number]};
    return *page;
  }

  std::unordered_map<std::uintptr_t, Page> pages_;
  std::array<std::pair<std::uintptr_t, Page*>, 251> recent_{};
};

}  // namespace lanewise::cpu::check
