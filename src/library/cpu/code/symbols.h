#pragma once

#include "cpu/os/mapping.h"
#include "protocol/cpu.h"

namespace lanewise::cpu {

// An image's lines, which debuggers and `line_at` know of for as long as this lives.
class Symbols {
 public:
  Symbols(const Mapping& image, protocol::ImageLines lines);
  Symbols(const Symbols&) = delete;
  Symbols& operator=(const Symbols&) = delete;
  ~Symbols();

  // " at file:line", or nothing if the instruction is in no such image.
  static std::string line_at(const void* instruction);

  // As GDB's manual lays it out, under "JIT Compilation Interface".
  struct Entry {
    Entry* next = nullptr;
    Entry* previous = nullptr;
    const char* object = nullptr;
    std::uint64_t bytes = 0;
  };

 private:
  const Mapping& image_;
  protocol::ImageLines lines_;
  Entry entry_;
};

}  // namespace lanewise::cpu
