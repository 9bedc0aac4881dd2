#include "cache/profile_recorder.h"

#include <algorithm>
#include <utility>

#include "protocol/wire.h"
#include "support/digest.h"

namespace lanewise::cache {
namespace {

ProgramUse describe_use(const protocol::ParseRequest& request, Compiler compiler) {
  ProgramUse use{.options = {.flags = request.options,
                             .headers = request.headers,
                             .name_expressions = request.name_expressions,
                             .directory = request.directory,
                             .compiler = compiler}};
  protocol::DiskView disk(request);
  for (const auto& [path, text] : request.sources) {
    use.sources.push_back({path, text});
    if (disk.look(path, /*needs_contents=*/false).kind != protocol::Input::Kind::file) continue;
    if (disk.look(path, /*needs_contents=*/true).contents == text) {
      use.files.insert(path);
    }
  }
  return use;
}

}  // namespace

void ProfileRecorder::start() { is_on_ = true; }

Workload ProfileRecorder::stop() {
  std::scoped_lock lock(mutex_);
  is_on_ = false;
  program_indices_.clear();
  return std::exchange(workload_, {});
}

void ProfileRecorder::add(const Question& question) {
  std::scoped_lock lock(mutex_);
  if (is_on_) workload_.questions.insert(question);
}

void ProfileRecorder::add(const std::string& name, const std::string& architecture,
                          const protocol::KernelOrder& order) {
  GeneratedKernel kernel{name, architecture, protocol::encode(order)};
  std::scoped_lock lock(mutex_);
  if (is_on_) workload_.generated.insert(std::move(kernel));
}

void ProfileRecorder::add(const protocol::ParseRequest& request, Compiler compiler,
                          std::vector<KernelUse> kernels) {
  const CacheKey identity = digest_parts({protocol::encode(request), bytes_of(compiler)});
  ProgramUse program = describe_use(request, compiler);
  std::scoped_lock lock(mutex_);
  if (!is_on_) return;
  const auto [index, is_new] = program_indices_.emplace(identity, workload_.programs.size());
  if (is_new) workload_.programs.push_back(std::move(program));
  std::vector<KernelUse>& known = workload_.programs[index->second].kernels;
  for (KernelUse& kernel : kernels) {
    if (std::ranges::find(known, kernel) == known.end()) known.push_back(std::move(kernel));
  }
}

}  // namespace lanewise::cache
