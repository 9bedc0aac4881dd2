#include "cuda/ptx_version.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace lanewise::cuda {
namespace {

using namespace llvm;

struct Need {
  StringRef opcode;     // empty for any
  StringRef modifiers;  // all of these, between dots
  int version;          // 83 for 8.3
  bool is_specific = false;
  int before_capability = 1000;
};

// What has been added since PTX 7.8, by the notes of each instruction in the PTX manual.
constexpr Need needs[] = {
    {"wgmma", "", 80, true},
    {"setmaxnreg", "", 80, true},
    {"elect", "", 80},
    {"cp", "bulk", 80},
    {"fence", "async", 80},
    {"fence", "mbarrier_init", 80},
    {"mbarrier", "expect_tx", 80},
    {"mbarrier", "complete_tx", 80},
    {"mbarrier", "acquire", 80},
    {"mbarrier", "release", 80},
    {"mbarrier", "cta", 80},
    {"mbarrier", "cluster", 80},
    {"mbarrier", "shared::cluster", 80},
    {"barrier", "cluster.acquire", 80},
    {"barrier", "cluster.release", 80},
    {"barrier", "cluster.relaxed", 80},
    {"%current_graph_exec", "", 80},
    {"%aggr_smem_size", "", 81},
    {"st", "async", 81},
    {"red", "async", 81},
    {"multimem", "", 81},
    {"atom", "v2", 81},
    {"atom", "v4", 81},
    {"atom", "v8", 81},
    {"red", "v2", 81},
    {"red", "v4", 81},
    {"red", "v8", 81},
    {"cvt", "satfinite.f16", 81},
    {"cvt", "satfinite.bf16", 81},
    {"cvt", "satfinite.f16x2.f32", 81},
    {"cvt", "satfinite.bf16x2.f32", 81},
    {"cvt", "satfinite.tf32", 81},
    {"cvt", "e4m3x2", 81, false, 90},
    {"cvt", "e5m2x2", 81, false, 90},
    {"", "mmio", 82},
    {"lop3", "and", 82},
    {"lop3", "or", 82},
    {"wgmma", "sp", 82},
    {"", "b128", 83},
    {"", "param::entry", 83},
    {"", "param::func", 83},
    {"tensormap", "", 83},
    {"tensormap", "replace", 83, true},
    {"fence", "tensormap::generic", 83},
    {"", "b128.sys", 84},
    {"mma", "e4m3", 84},
    {"mma", "e5m2", 84},
    {"wgmma", "s8.u8", 84},
    {"mma", "sp::ordered_metadata", 85},
    {"mbarrier", "try_wait.relaxed", 86},
    {"mbarrier", "test_wait.relaxed", 86},
    {"mbarrier", "arrive.relaxed", 86},
    {"fence", "sync_restrict::shared::cta", 86},
    {"fence", "sync_restrict::shared::cluster", 86},
    {"tcgen05", "", 86, true},
    {"", "e2m1x2", 86, true},
    {"", "e2m3x2", 86, true},
    {"", "e3m2x2", 86, true},
    {"", "ue8m0x2", 86, true},
    {"ldmatrix", "b8", 86, true},
    {"ldmatrix", "b8x16", 86, true},
    {"stmatrix", "b8", 86, true},
    {"redux", "f32", 86, true},
    {"cvt", "rs", 87, true},
    {"mma", "e4m3.m16n8k16", 87},
    {"mma", "e5m2.m16n8k16", 87},
    {"mma", "e4m3.f16", 87},
    {"mma", "e5m2.f16", 87},
    {"mma", "kind::f8f6f4", 87, true},
    {"mma", "block_scale", 87, true},
};

bool applies(const Need& need, ArrayRef<StringRef> parts) {
  if (!need.opcode.empty() && need.opcode != parts.front()) return false;
  return need.modifiers.empty() || all_of(split(need.modifiers, '.'), [&](StringRef modifier) {
           return is_contained(parts.drop_front(), modifier);
         });
}

// Calls `visit` with the parts of each word, such as "atom", "global" and "b128".
void for_each_inline_word(StringRef ptx, function_ref<void(ArrayRef<StringRef>)> visit) {
  const auto is_in_word = [](char c) { return isAlnum(c) || StringRef("_.:%$").contains(c); };
  while (!(ptx = ptx.split("// begin inline asm").second).empty()) {
    for (StringRef text = ptx.split("// end inline asm").first; !text.empty();) {
      if (text.consume_front("//")) {
        text = text.split('\n').second;
      } else if (text.consume_front("/*")) {
        text = text.split("*/").second;
      } else {
        const StringRef word = text.take_while(is_in_word);
        if (!word.empty()) visit(to_vector(split(word, '.')));
        text = text.drop_front(std::max<std::size_t>(word.size(), 1));
      }
    }
  }
}

StringRef value_of(StringRef ptx, StringRef directive) {
  return ptx.split(directive).second.take_while([](char c) { return isDigit(c) || c == '.'; });
}

}  // namespace

std::string declare_needs(std::string ptx) {
  const StringRef declared = value_of(ptx, "\n.version ");
  const StringRef target = value_of(ptx, "\n.target sm_");
  int version = (declared.front() - '0') * 10 + (declared.back() - '0');
  int capability = 0;
  to_integer(target, capability);
  bool is_specific = false;
  for_each_inline_word(ptx, [&](ArrayRef<StringRef> parts) {
    for (const Need& need : needs) {
      if (capability >= need.before_capability || !applies(need, parts)) continue;
      version = std::max(version, need.version);
      is_specific |= need.is_specific;
    }
  });
  const std::size_t version_at = declared.data() - ptx.data();
  if (is_specific && capability >= 90) ptx.insert(target.end() - ptx.data(), "a");
  return ptx.replace(version_at, 3, fmt::format("{}.{}", version / 10, version % 10));
}

}  // namespace lanewise::cuda
