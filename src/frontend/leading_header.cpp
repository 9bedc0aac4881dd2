#include "frontend/leading_header.h"

#include <llvm/ADT/StringRef.h>

#include <algorithm>

#include "frontend/clang/prelude.h"

namespace lanewise::frontend {
namespace {

// The macros that the precompiled headers test all start with this.
bool may_configure_headers(llvm::StringRef text) { return text.contains("__CUDA_NO_"); }

}  // namespace

std::string_view leading_header(std::string_view text, const protocol::ParseRequest& request) {
  auto best = precompiled_headers.begin();
  if (std::ranges::any_of(request.options, may_configure_headers)) return *best;
  llvm::StringRef rest = text;
  rest.consume_front("\xEF\xBB\xBF");
  while (!(rest = rest.ltrim()).empty()) {
    if (rest.consume_front("/*")) {
      rest = rest.split("*/").second;
      continue;
    }
    auto [line, next] = rest.split('\n');
    rest = next;
    if (line.starts_with("//") || line.starts_with("#pragma once")) continue;
    if (line.starts_with("#define") && !may_configure_headers(line)) continue;
    if (!line.consume_front("#include")) break;
    const std::string name =
        line.ltrim()
            .substr(1)
            .take_until([](char letter) { return letter == '>' || letter == '"'; })
            .str();
    if (request.headers.contains(name)) break;
    const auto* found = std::ranges::find(precompiled_headers, name);
    if (found != precompiled_headers.end()) {
      best = std::max(best, found);
    } else if (line.contains('"')) {
      break;
    }
  }
  return *best;
}

}  // namespace lanewise::frontend
