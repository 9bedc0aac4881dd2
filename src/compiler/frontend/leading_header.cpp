#include "frontend/leading_header.h"

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>

#include "frontend/clang/instance.h"
#include "support/text.h"

namespace lanewise::frontend {
namespace {

using llvm::StringRef;

// The macros that the precompiled headers test all start with this.
bool may_configure_headers(StringRef text) { return text.contains("__CUDA_NO_"); }

// The text may also name a folder that holds another version.
bool may_configure_cccl(StringRef text) {
  const auto mentions = [&](StringRef part) { return text.contains_insensitive(part); };
  return may_configure_headers(text) ||
         std::ranges::any_of(std::array{"cccl", "cub_", "thrust", "libcu", "_libcpp"}, mentions) ||
         (text.contains("DEBUG") && !text.contains("NDEBUG"));
}

bool is_from_cccl(StringRef name) {
  return name.starts_with("cub/") || name.starts_with("cuda/") || name == "thrust/complex.h" ||
         name == "cupy/complex.cuh";
}

// What the text includes before anything that could change the meaning of a precompiled header.
llvm::SmallVector<StringRef> leading_includes(StringRef rest, const protocol::ParseRequest& request,
                                              bool (*may_configure)(StringRef)) {
  llvm::SmallVector<StringRef> names;
  if (std::ranges::any_of(request.options, may_configure)) return names;
  rest.consume_front(byte_order_mark);
  while (!(rest = rest.ltrim()).empty()) {
    if (rest.consume_front("/*")) {
      rest = rest.split("*/").second;
      continue;
    }
    auto [line, next] = rest.split('\n');
    rest = next;
    if (line.starts_with("//") || line.starts_with("#pragma once")) continue;
    if (line.starts_with("#define") && !may_configure(line)) continue;
    if (!line.consume_front("#include")) break;
    const StringRef name = line.ltrim().substr(1).take_until(
        [](char letter) { return letter == '>' || letter == '"'; });
    const bool is_precompiled =
        std::ranges::count(precompiled_headers, std::string_view(name)) != 0;
    if (request.headers.contains(name.str()) || (line.contains('"') && !is_precompiled)) break;
    names.push_back(name);
  }
  return names;
}

}  // namespace

std::string_view leading_header(std::string_view text, const protocol::ParseRequest& request) {
  auto best = precompiled_headers.begin();
  for (const std::string_view name : leading_includes(text, request, may_configure_headers)) {
    const auto* found = std::ranges::find(precompiled_headers, name);
    if (found != precompiled_headers.end()) best = std::max(best, found);
  }
  return *best;
}

bool can_use_precompiled_cccl(std::string_view text, const protocol::ParseRequest& request,
                              int standard) {
  return standard == cccl_standard && request.compute_capability == cccl_capability &&
         std::ranges::any_of(leading_includes(text, request, may_configure_cccl), is_from_cccl);
}

}  // namespace lanewise::frontend
