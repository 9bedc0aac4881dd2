// Everything that half and bfloat16 share, included once for each. The includer defines the names
// of the four structs, the native type, which optional parts it wants, and __LW_NAME(before,
// after), which puts the format's name between two parts of an identifier.

#ifdef __CUDA__
#include <lanewise/float16_types.h>
#include <lanewise/float16_conversions.h>
#include <lanewise/float16_arithmetic.h>
#else
#include <lanewise/float16_host.h>
#endif

#undef __LW_SCALAR
#undef __LW_PAIR
#undef __LW_SCALAR_RAW
#undef __LW_PAIR_RAW
#undef __LW_NATIVE
#undef __LW_NAME
#undef __LW_WITH_CONVERSIONS
#undef __LW_WITH_OPERATORS
#undef __LW_WITH_PAIR_OPERATORS
