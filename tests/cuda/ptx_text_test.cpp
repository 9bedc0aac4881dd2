// What the PTX says, for GPUs that need not be here. The workarounds for the assembler match LLVM's
// printed text, so a new LLVM could silently turn them off.

#include <map>
#include <regex>
#include <set>
#include <sstream>

#include "support/device_test.h"

namespace lanewise {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

// Each parameter gets a buffer of its own.
std::string ptx_of(const std::string& source, int capability = 90,
                   std::vector<std::string> flags = {}) {
  const Device gpu = Device::absent_cuda(capability);
  const Kernel kernel = gpu.compile(source, {.flags = std::move(flags)}).kernel("k");
  std::vector<Argument> arguments;
  for (const Field& parameter : kernel.signature().parameters) {
    arguments.push_back(parameter.type.kind == Type::Kind::pointer ? Argument(gpu.zero_bytes(1024))
                                                                   : Argument(1));
  }
  return kernel.prepare({.block = 32}, arguments).listing().assembly;
}

std::string ptx_with(std::string_view statement, int capability,
                     std::vector<std::string> flags = {}) {
  return ptx_of(fmt::format("__global__ void k(unsigned* p) {{ {} }}", statement), capability,
                std::move(flags));
}

// Whether merging each block into its only predecessor, again and again, leaves just the entry.
bool is_reducible(const std::string& ptx) {
  std::map<std::string, std::set<std::string>> predecessors;
  std::string block = "entry";
  bool falls_through = true;
  std::istringstream lines(ptx);
  const std::regex label(R"(^(\$L__BB\w+):)"), branch(R"((@\S+\s+)?bra\S*\s+(\S+);)");
  for (std::string line; std::getline(lines, line);) {
    if (std::smatch found; std::regex_search(line, found, label)) {
      if (falls_through) predecessors[found[1]].insert(block);
      block = found[1];
      falls_through = true;
    } else if (std::regex_search(line, found, branch)) {
      predecessors[found[2]].insert(block);
      falls_through = found[1].matched;
    } else if (line.ends_with("\tret;")) {
      falls_through = false;
    }
  }
  while (!predecessors.empty()) {
    for (auto& [name, from] : predecessors) from.erase(name);
    const auto lone =
        std::ranges::find(predecessors, 1, [](auto& each) { return each.second.size(); });
    if (lone == predecessors.end()) return false;
    const auto merged = predecessors.extract(lone);
    for (auto& [name, from] : predecessors) {
      if (from.erase(merged.key()) != 0) from.insert(*merged.mapped().begin());
    }
  }
  return true;
}

TEST(PtxVersion, IsThatOfCuda118UnlessTheCodeNeedsMore) {
  for (const int capability : {75, 80, 89, 90}) {
    EXPECT_THAT(
        ptx_with(R"(asm("/* no wgmma.fence */ mov.u32 %0, %%laneid;" : "=r"(*p));)", capability),
        HasSubstr(fmt::format(".version 7.8\n.target sm_{}\n", capability)));
  }
}

TEST(PtxVersion, RisesForNewInstructions) {
  EXPECT_THAT(
      ptx_with(
          R"(asm volatile("{ .reg .b128 v; mov.b128 v, {%1, %1}; atom.exch.b128 v, [%0], v; }" :: "l"(p), "l"(1l));)",
          90),
      HasSubstr(".version 8.3\n.target sm_90\n"));
  EXPECT_THAT(ptx_with(R"(float* f = (float*)p;
      asm("mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32 {%0,%1,%2,%3}, {%4,%4,%4,%4}, {%4,%4}, {%0,%1,%2,%3};"
          : "+f"(f[0]), "+f"(f[1]), "+f"(f[2]), "+f"(f[3]) : "r"(p[4]));)",
                       89),
              HasSubstr(".version 8.4\n.target sm_89\n"));
  EXPECT_THAT(ptx_with(R"(asm volatile("wgmma.fence.sync.aligned;");)", 90),
              HasSubstr(".version 8.0\n.target sm_90a\n"));
}

TEST(PtxVersion, AnArchitecturesOwnFeaturesAreAnnouncedOnRequest) {
  const char* guarded =
      "\n#ifdef __CUDA_ARCH_FEAT_SM90_ALL\nasm volatile(\"wgmma.fence.sync.aligned;\");\n#endif\n";
  EXPECT_THAT(ptx_with(guarded, 90, {"-arch=sm_90a"}), HasSubstr("wgmma"));
  EXPECT_THAT(ptx_with(guarded, 90), Not(HasSubstr("wgmma")));
  EXPECT_THAT(ptx_with(guarded, 80, {"-gencode", "arch=compute_90a,code=sm_90a"}),
              Not(HasSubstr("wgmma")));
}

TEST(PtxVersion, FastTanhIsOneInstructionFromTuringOn) {
  EXPECT_THAT(ptx_with("*(float*)p = tanhf(p[1]);", 75, {"--use_fast_math"}),
              HasSubstr("tanh.approx.f32"));
}

TEST(AssemblerWorkarounds, ANarrowStoreGoesThroughATypedRegister) {
  EXPECT_THAT(
      ptx_of("__global__ void k(short* out, const float* x) { *out = __float_as_int(*x * 3); }"),
      ContainsRegex(
          "\\.reg \\.u32 stored; mov\\.b32 stored, [^\n]*\n[^\n]*st\\.global\\.b16[^\n]*stored;"));
}

TEST(AssemblerWorkarounds, AHighHalfIsTakenByAShift) {
  for (const int capability : {75, 90}) {
    const std::string ptx = ptx_of(R"(
        __global__ void k(unsigned* out, const unsigned char* bytes, unsigned x, unsigned y, int n) {
          for (int i = 0; i < n; ++i) out[i] += __umulhi(n < 100 ? *bytes : 7, x) * y;
        })",
                                   capability);
    EXPECT_THAT(ptx, HasSubstr("shr.u64 high"));
    EXPECT_THAT(ptx, Not(ContainsRegex("mov\\.b64[ \t]+\\{(_|tmp),")));
  }
}

TEST(AssemblerWorkarounds, Lop3BecomesPlainLogic) {
  const auto with = [](const char* operands) {
    return ptx_with(
        fmt::format(R"(asm("lop3.b32 %0, {};" : "=r"(p[0]) : "r"(p[1]), "r"(p[2]));)", operands),
        90);
  };
  EXPECT_THAT(with("%1, %2, %1, 0xe8"), Not(HasSubstr("lop3")));
  EXPECT_THAT(with("%1, %2, 5, (0xf0 & 0xcc) | 0xaa"), Not(HasSubstr("lop3")));
  EXPECT_THAT(with("%1, 15, 0x6400, 0xea"), HasSubstr("lop3"));
}

TEST(AssemblerWorkarounds, OperandsOfInlinePtxGetSeparateRegisters) {
  const std::string ptx = ptx_with(
      R"(unsigned x = *p; asm("add.s32 %0, %0, 1; xor.b32 %0, %0, %1;" : "+r"(x) : "r"(x)); *p = x;)",
      90);
  std::smatch found;
  ASSERT_TRUE(std::regex_search(ptx, found, std::regex("xor.b32 (%r\\d+), %r\\d+, (%r\\d+);")));
  EXPECT_NE(found[1], found[2]);
}

TEST(AssemblerWorkarounds, ANarrowIndexIsExtendedAfterItsSum) {
  const std::string ptx = ptx_of(
      "__global__ void k(int* out, const int* middle, int i) { *out = middle[(short)(i * 2 + "
      "32700)]; }");
  EXPECT_THAT(ptx, HasSubstr("32700"));
  EXPECT_THAT(ptx, Not(HasSubstr("+130800]")));
}

TEST(AssemblerWorkarounds, AStructParameterIsNotReadThroughAGenericAddress) {
  const Device gpu = Device::absent_cuda(90);
  const Program program = gpu.compile(R"(
      struct Table { int steps[4]; };
      __global__ void k(int* out, Table table) {
        out[blockIdx.x * 128 + threadIdx.x] = table.steps[threadIdx.x & 3];
      })",
                                      {.choices = {.coarsening = 4}});
  const Launch launch =
      program.kernel("k").prepare({8, 128}, gpu.zeros<int>(1024), std::array{5, 6, 7, 8});
  EXPECT_THAT(launch.listing().assembly, HasSubstr("ld.param.b32"));
  EXPECT_THAT(launch.listing().assembly, Not(ContainsRegex("\tld(\\.v[24])?\\.b32")));
}

TEST(AssemblerWorkarounds, NoLoopHasTwoEntries) {
  const std::string ptx = ptx_of(R"(
      __global__ void k(volatile int* data, int width) {
        if (threadIdx.x < width) goto second;
      first:
        data[1] = 1;
      second:
        data[2] = 2;
        if (data[threadIdx.x]) goto first;
        __syncwarp();
      })");
  EXPECT_TRUE(is_reducible(ptx)) << ptx;
}

TEST(PtxChoices, ARootIsTakenOnlyIfItIsChosen) {
  EXPECT_THAT(ptx_of("__global__ void k(float* p) { p[0] = p[1] > 0 ? sqrtf(p[1]) : -1; }"),
              ContainsRegex("bra[^$]*\\$[^$]*sqrt\\.rn"));
}

TEST(PtxLocals, AStructThatAConditionChoosesStaysInRegisters) {
  EXPECT_THAT(ptx_of(R"(
      __global__ void k(float* out, const float* p) {
        float3 own{p[0], p[1], p[2]}, other{p[3], p[4], p[5]};
        other = other.x == 0 ? own : other;
        *out = (other.x - own.x) * (other.y - own.y) * (other.z - own.z);
      })"),
              Not(HasSubstr(".local")));
}

}  // namespace
}  // namespace lanewise
