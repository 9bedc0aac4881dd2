#include "cuda/ptx_version.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include "ptx/scan.h"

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

// A special register is known by its name, as an instruction is by its opcode.
bool applies(const Need& need, const ptx::Outline& statement) {
  return statement.is(need.opcode, need.modifiers) ||
         (need.modifiers.empty() && statement.has_token(need.opcode));
}

}  // namespace

std::string declare_needs(std::string code) {
  const std::string_view declared = ptx::header_value(code, ".version");
  const StringRef target = ptx::header_value(code, ".target");
  int version = (declared.front() - '0') * 10 + (declared.back() - '0');
  int capability = 0;
  to_integer(target.drop_until(isDigit), capability);
  bool is_specific = false;
  ptx::scan(code, [&](const ptx::Outline& statement) {
    if (!statement.is_inline) return;
    for (const Need& need : needs) {
      if (capability >= need.before_capability || !applies(need, statement)) continue;
      version = std::max(version, need.version);
      is_specific |= need.is_specific;
    }
  });
  const std::size_t version_at = declared.data() - code.data();
  if (is_specific && capability >= 90) code.insert(target.end() - code.data(), "a");
  return code.replace(version_at, 3, fmt::format("{}.{}", version / 10, version % 10));
}

}  // namespace lanewise::cuda
