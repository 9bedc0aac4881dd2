#pragma once

// Starts the definition of a function that the linker puts in place of one of Clang's, whose symbol
// comes from cmake/compiler.cmake. Its body can call Clang's as real_NAME.
#define LANEWISE_WRAP(Result, name, symbol, ...)         \
  Result real_##name(__VA_ARGS__) asm("__real_" symbol); \
  Result name(__VA_ARGS__) asm("__wrap_" symbol);        \
  Result name(__VA_ARGS__)
