// malloc, free and abs are in the prelude.
#pragma once

#include <sys/types.h>

#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX 2147483647

[[noreturn]] __LW_ANYWHERE void abort() { __builtin_trap(); }
