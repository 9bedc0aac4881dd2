#pragma once

#ifdef __LW_SYSTEM_LIBC
#include <bits/types/mbstate_t.h>
#else
struct mbstate_t {};
#endif
