#include "support/build_id.h"

#include <elf.h>

#include <fstream>

#include "support/aligned_bytes.h"

namespace lanewise {
namespace {

template <class T>
T read_at(std::istream& file, std::uint64_t offset) {
  T value{};
  file.seekg(offset).read(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

}  // namespace

std::string build_id(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  const auto header = read_at<Elf64_Ehdr>(file, 0);
  for (unsigned index = 0; index < header.e_phnum; ++index) {
    const auto segment = read_at<Elf64_Phdr>(file, header.e_phoff + index * sizeof(Elf64_Phdr));
    if (segment.p_type != PT_NOTE) continue;
    for (std::uint64_t at = segment.p_offset; file && at < segment.p_offset + segment.p_filesz;) {
      const auto note = read_at<Elf64_Nhdr>(file, at);
      at += sizeof note + align_up(note.n_namesz, 4);
      if (note.n_type == NT_GNU_BUILD_ID) {
        std::string id(note.n_descsz, '\0');
        file.seekg(at).read(id.data(), std::ssize(id));
        return id;
      }
      at += align_up(note.n_descsz, 4);
    }
  }
  return "";
}

}  // namespace lanewise
