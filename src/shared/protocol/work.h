#pragma once

// What the compiler is asked for an ExecutionPlan's analysis.

#include <string>
#include <vector>

#include "lanewise/plan.h"
#include "protocol/fusion.h"

namespace lanewise {

void serialize(auto& archive, AccessInfo& access) {
  archive(access.place, access.pointer, access.reads, access.writes, access.bytes, access.pattern);
}

void serialize(auto& archive, WorkAnalysis& work) {
  archive(work.kind, work.operations, work.float_operations, work.is_count_known, work.bytes_read,
          work.bytes_written, work.branches, work.divergent_branches, work.barriers, work.accesses);
}

namespace protocol {

struct WorkRequest {
  using Reply = WorkAnalysis;

  GraphDescription graph;                     // of one launch
  std::vector<std::string> allocation_names;  // for AccessInfo::pointer

  void serialize(auto& archive) { archive(graph, allocation_names); }
};

}  // namespace protocol
}  // namespace lanewise
