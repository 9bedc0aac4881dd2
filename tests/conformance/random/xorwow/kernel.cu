// XORWOW from any seed, subsequence and offset: integers, skipping ahead, and each distribution.

#include "../draws.h"
