// printf is in the prelude. The rest is for the declarations of host code.
#pragma once

#include <sys/types.h>

#define EOF (-1)

struct FILE;
extern FILE *stdin, *stdout, *stderr;

extern "C" int remove(const char* path);
