#include "cpu/library/library.h"

asm(".pushsection .rodata\n"
    ".balign 4\n"
    "lanewise_math_begin: .incbin \"" LANEWISE_MATH_BITCODE
    "\"\n"
    "lanewise_math_end:\n"
    ".popsection");

#pragma GCC visibility push(hidden)
extern "C" const char lanewise_math_begin[], lanewise_math_end[];
#pragma GCC visibility pop

namespace lanewise::cpu {

std::string_view library_bitcode() { return {lanewise_math_begin, lanewise_math_end}; }

}  // namespace lanewise::cpu
