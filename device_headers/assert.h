// Every compile starts with this header, because it depends on NDEBUG and cannot be precompiled.

#undef assert
#ifdef NDEBUG
#define assert(...) void()
#else
#define assert(...) \
  ((__VA_ARGS__) ? void() : __assertfail(#__VA_ARGS__, __FILE__, __LINE__, __PRETTY_FUNCTION__, 1))
#endif
