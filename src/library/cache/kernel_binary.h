#pragma once

// A kernel's binary is still found after its code has moved in the source, so the lines that the
// binary mentions must follow.

#include <map>

#include "cache/store.h"
#include "protocol/variant.h"
#include "protocol/wire.h"

namespace lanewise::cache {

template <class Request>
CacheKey binary_key(std::string_view device, Request request) {
  request.variant.code = {.identity = request.variant.code.identity};
  return make_key({device, protocol::encode(request)});
}

class MovedLines {
 public:
  // `then` has the lines of the code that the binary was compiled from.
  MovedLines(std::span<const std::string> then, const protocol::KernelCode& now);

  bool empty() const { return moves_.empty(); }
  // Corrects a text that starts with a line, or is one.
  void follow(std::string& text) const;
  // For machine code, which cannot be corrected: an objection if it has such a line as a C string.
  std::optional<std::string> object_to(std::string_view code) const;

 private:
  std::map<std::string, std::string, std::less<>> moves_;
};

}  // namespace lanewise::cache
