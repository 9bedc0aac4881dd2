#include "cpu/vectorize/emit/vector_job.h"

#include "ir/source_line.h"

namespace lanewise::cpu {

using namespace llvm;

VectorJob::VectorJob(const protocol::Specialization& facts, VectorTarget target,
                     const CodeChoices& asked)
    : facts(facts),
      target(std::move(target)),
      asked(asked),
      made{.vector_bits = static_cast<int>(this->target.register_bits),
           .lanes = 1,
           .unroll = 1,
           .prefetch_distance = 0,
           .speculation = false,
           .wide_access = false,
           .streaming_stores = false,
           .private_atomics = false,
           .loop_reordering = false} {}

void VectorJob::remark(const Instruction& instruction, std::string text) {
  if (!instruction.getDebugLoc()) return;
  Remark remark{ir::source_line(instruction), std::move(text)};
  if (!is_contained(remarks, remark)) remarks.push_back(std::move(remark));
}

void VectorJob::note_region(const widen::Tile& tile, double work, bool speculates,
                            const Function& region) {
  *made.speculation |= speculates;
  if (work > most_work_) {
    most_work_ = work;
    made.lanes = tile.lanes();
  }
  auto load = find_if(instructions(region), IsaPred<LoadInst>);
  if (tile.lanes() == 1 && facts.block.volume() > 1 && load != inst_end(region)) {
    remark(*load,
           "threads run one at a time here, because their accesses are too scattered for vectors "
           "to pay");
  }
}

}  // namespace lanewise::cpu
