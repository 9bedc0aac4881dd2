#pragma once

// Defines `name_begin` and `name_end` around the bytes of a file. For the global scope.
#define LANEWISE_EMBED_FILE(name, path)                                                \
  asm(".pushsection .rodata\n.balign 4\n" #name "_begin: .incbin \"" path "\"\n" #name \
      "_end:\n.popsection");                                                           \
  extern "C" [[gnu::visibility("hidden")]] const char name##_begin[], name##_end[]
