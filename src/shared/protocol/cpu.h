#pragma once

// The compiler's second stage for the CPU: one kernel to an image that is ready to map.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lanewise/options.h"
#include "protocol/checks.h"
#include "protocol/variant.h"

namespace lanewise::protocol {

// The processor to compile for, in LLVM's words.
struct CpuTarget {
  std::string level;     // such as "x86-64-v3"
  std::string features;  // beyond the level, such as "+fast-gather"

  // The processor has FMA even if the level lacks it, so math functions keep their usual bits.
  bool has_fma = false;

  void serialize(auto& archive) { archive(level, features, has_fma); }
};

// A place in an image that holds an address: the loader adds the import's, or else the image's own.
struct Fixup {
  std::uint64_t offset = 0;
  std::string import;

  void serialize(auto& archive) { archive(offset, import); }
};

// For debuggers, profilers and faults.
struct ImageLines {
  struct Row {
    std::uint32_t offset = 0;  // in the image, of the first instruction
    std::uint32_t file = 0;
    std::uint32_t line = 0;

    void serialize(auto& archive) { archive(offset, file, line); }
  };

  std::vector<std::string> files;
  std::vector<Row> rows;  // in rising order, and the last marks the code's end
  // The ELF object that was linked. Where its code section says its address, the image's must be
  // added.
  std::string object;
  std::uint64_t address_place = 0;

  void serialize(auto& archive) { archive(files, rows, object, address_place); }
};

// Position-independent code and constants. Nothing in it is written once it is loaded.
struct CpuImage {
  std::string bytes;
  std::uint64_t entry = 0;
  std::vector<Fixup> fixups;
  std::optional<ImageLines> lines;

  void serialize(auto& archive) { archive(bytes, entry, fixups, lines); }
};

// What the choice of a launch's dispatch needs to know about the code.
struct DispatchFacts {
  std::int64_t streamed_bytes = 0;  // that each block can write past the caches
  std::string block_wait;           // the source line at which a block may wait for another, if any
  bool may_wait = false;  // in a loop, so that later blocks may have to start before it ends
  bool polls = false;     // memory that the host may change

  void serialize(auto& archive) { archive(streamed_bytes, block_wait, may_wait, polls); }
};

struct CpuBinary {
  CpuImage image;  // abi/cpu.h says how to call it
  Engine engine = Engine::fibers;
  std::string obstacle;  // why it does not run as regions, if the level was chosen for it
  VariableParameters variables;
  std::uint64_t static_shared_bytes = 0;  // as the source declares
  std::uint64_t scratch_bytes = 0;        // all that precedes dynamic shared memory
  CodeChoices made;
  std::vector<Remark> remarks;
  DispatchFacts dispatch;
  std::string level;  // of the target
  std::string ir;     // these two if they were asked for
  std::string assembly;
  std::optional<CheckTables> checks;
  std::vector<std::string> lines;  // of the code that it was compiled from
  bool is_stepped = false;

  void serialize(auto& archive) {
    archive(image, engine, obstacle, variables, static_shared_bytes, scratch_bytes, made, remarks,
            dispatch, level, ir, assembly, checks, lines, is_stepped);
  }
};

struct CpuRequest {
  using Reply = CpuBinary;

  Variant variant;
  CpuTarget target;
  Engine engine = Engine::automatic;
  OptimizationLevel optimization = OptimizationLevel::o3;
  std::string dump_folder;  // if set, receives the IR after each stage, the assembly and timings
  bool keeps_text = false;

  void serialize(auto& archive) {
    archive(variant, target, engine, optimization, dump_folder, keeps_text);
  }
};

}  // namespace lanewise::protocol
