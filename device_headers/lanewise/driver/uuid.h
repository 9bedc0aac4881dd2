// The one type that the runtime's and the driver's headers both define.
#pragma once

typedef struct CUuuid_st {
  char bytes[16];
} CUuuid;
