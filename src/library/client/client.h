#pragma once

// How the library asks the compiler process for something.

#include <string>
#include <string_view>
#include <typeinfo>

#include "protocol/wire.h"

namespace lanewise::protocol {

// Sends an encoded request to its handler in src/compiler/server/main.cpp and returns the encoded
// reply. Rethrows the handler's error; a crash is a CompileError. Several threads may compile at
// once.
std::string exchange(std::string_view request_type, std::string_view request);

// These two never look in the cache: see cache/ask.h.
template <class Request>
std::string run_compiler_encoded(const Request& request) {
  return exchange(typeid(Request).name(), encode(request));
}

template <class Request>
Request::Reply run_compiler(const Request& request) {
  return decode<typename Request::Reply>(run_compiler_encoded(request));
}

}  // namespace lanewise::protocol
