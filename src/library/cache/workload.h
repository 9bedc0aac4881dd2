#pragma once

#include <set>
#include <string>
#include <vector>

#include "lanewise/options.h"
#include "lanewise/plan.h"
#include "protocol/parse.h"
#include "protocol/variant.h"

namespace lanewise::cache {

// An encoded request to the compiler, such as for a graph's fusion plan.
struct Question {
  std::string type;
  std::string bytes;

  auto operator<=>(const Question&) const = default;
};

// The encoded KernelOrder of a kernel that no source names, such as a fused one.
struct GeneratedKernel {
  std::string name;
  std::string architecture;
  std::string order;

  auto operator<=>(const GeneratedKernel&) const = default;
};

struct KernelUse {
  std::string name;
  std::string lookup;  // for Program::kernel
  protocol::Specialization facts;
  PlanChoices choices;

  bool operator==(const KernelUse&) const = default;
};

struct ProgramUse {
  std::vector<Source> sources;
  CompileOptions options;  // with an absolute directory
  // The sources that were files. They are read again when warming, in case they have been edited.
  std::set<std::string> files;
  std::vector<KernelUse> kernels;
};

// The contents of a Profile.
struct Workload {
  std::vector<ProgramUse> programs;
  // These two hold IR, and so mean something only to the build that recorded them.
  std::set<Question> questions;
  std::set<GeneratedKernel> generated;
  bool has_lost_graphs = false;  // another build recorded some
};

}  // namespace lanewise::cache
