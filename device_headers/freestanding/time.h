// clock is in the prelude. The rest is for the declarations of host code.
#pragma once

#include <sys/types.h>

#define TIME_UTC 1

struct timespec {
  time_t tv_sec;
  long tv_nsec;
};
