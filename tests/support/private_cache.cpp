// Keeps the tests out of the user's kernel cache, and makes each program really compile.

#include <cstdlib>

namespace {

[[maybe_unused]] const int is_off = setenv("LANEWISE_CACHE", "off", /*overwrite=*/1);

}  // namespace
