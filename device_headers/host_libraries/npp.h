// NPP is for the host. Kernels rely on its header only for the types of the data.
#pragma once

using Npp8u = unsigned char;
using Npp8s = signed char;
using Npp16u = unsigned short;
using Npp16s = short;
using Npp32u = unsigned;
using Npp32s = int;
using Npp64u = unsigned long long;
using Npp64s = long long;
using Npp32f = float;
using Npp64f = double;

struct NppiSize {
  int width, height;
};
struct NppiPoint {
  int x, y;
};
struct NppiRect {
  int x, y, width, height;
};
