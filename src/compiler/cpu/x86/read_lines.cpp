#include "cpu/x86/read_lines.h"

#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/Object/ELFObjectFile.h>

#include <filesystem>

namespace lanewise::cpu {

using namespace llvm;

protocol::ImageLines read_lines(std::string_view object, std::uint64_t code_offset) {
  protocol::ImageLines lines{.object = std::string(object)};
  const auto elf = cantFail(object::ELF64LEObjectFile::create(MemoryBufferRef(object, "kernel")));
  const auto code = find_if(elf.sections(), [](const object::SectionRef& each) {
    return cantFail(each.getName()) == ".text";
  });
  lines.address_place =
      reinterpret_cast<const char*>(&elf.getSection(code->getRawDataRefImpl())->sh_addr) -
      object.data();
  std::memcpy(&lines.object[lines.address_place], &code_offset, sizeof code_offset);

  const auto dwarf = DWARFContext::create(elf);
  for (const auto& unit : dwarf->compile_units()) {
    const DWARFDebugLine::LineTable* table = dwarf->getLineTableForUnit(unit.get());
    for (const DWARFDebugLine::Row& row :
         table ? ArrayRef(table->Rows) : ArrayRef<DWARFDebugLine::Row>()) {
      std::string path;
      if (row.Line == 0 || row.EndSequence ||
          !table->getFileNameByIndex(row.File, unit->getCompilationDir(),
                                     DILineInfoSpecifier::FileLineInfoKind::AbsoluteFilePath, path))
        continue;
      path = std::filesystem::path(path).lexically_normal();
      const std::uint32_t file = find(lines.files, path) - lines.files.begin();
      if (file == lines.files.size()) lines.files.push_back(path);
      lines.rows.push_back(
          {static_cast<std::uint32_t>(code_offset + row.Address.Address), file, row.Line});
    }
  }
  std::ranges::sort(lines.rows, {},
                    [](const auto& row) { return std::pair(row.offset, row.line); });
  lines.rows.push_back({static_cast<std::uint32_t>(code_offset + code->getSize())});
  return lines;
}

}  // namespace lanewise::cpu
