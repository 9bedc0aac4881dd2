#include "cpu/check/shadow.h"

namespace lanewise::cpu::check {

void Shadow::Page::split_cells(unsigned shift) {
  for (std::vector<Access>& plane : slots) {
    if (plane.empty()) continue;
    std::vector<Access> finer(page_bytes >> shift);
    for (std::size_t i = 0; i < finer.size(); ++i) finer[i] = plane[i >> (cell_shift - shift)];
    plane = std::move(finer);
  }
  cell_shift = shift;
}

void Shadow::forget(std::uintptr_t begin, std::uintptr_t end) {
  for_each_cell(begin, end - begin, [](Cell cell) {
    for (int slot = 0; slot < static_cast<int>(Slot::count); ++slot) {
      cell.clear(static_cast<Slot>(slot));
    }
  });
}

}  // namespace lanewise::cpu::check
