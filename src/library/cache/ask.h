#pragma once

// How the library asks the compiler for something, unless the cache has the answer.

#include <typeinfo>

#include "cache/store.h"
#include "protocol/wire.h"

namespace lanewise::cache {

SharedEntry ask_encoded(Store& store, const Question& question);

// For a request whose reply follows from its bytes alone, and so not for a ParseRequest.
template <class Request>
Request::Reply ask(Store& store, const Request& request) {
  const SharedEntry reply = ask_encoded(store, {typeid(Request).name(), protocol::encode(request)});
  return protocol::decode<typename Request::Reply>(reply->bytes);
}

}  // namespace lanewise::cache
