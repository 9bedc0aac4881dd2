#pragma once

#include <stdint.h>

using ssize_t = long;
using time_t = long;
using ushort = unsigned short;
using uint = unsigned;
using ulong = unsigned long;
