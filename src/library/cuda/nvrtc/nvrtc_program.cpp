#include "cuda/nvrtc/nvrtc_program.h"

#include "cache/keys.h"
#include "cache/parse.h"
#include "cuda/driver/tensor_cores.h"
#include "cuda/driver/toolkit.h"
#include "cuda/nvrtc/nvrtc_inputs.h"
#include "cuda/nvrtc/nvrtc_signatures.h"
#include "cuda/run/module.h"
#include "protocol/wire.h"
#include "support/build_id.h"

namespace lanewise::cuda {
namespace {

struct StoredProgram {
  std::string cubin;
  protocol::ParsedProgram description;
  std::vector<std::string> on_tensor_cores;  // the symbols of the kernels that use them

  void serialize(auto& archive) { archive(cubin, description, on_tensor_cores); }
};

class NvrtcProgram final : public backend::VendorProgram {
 public:
  NvrtcProgram(Context& context, StoredProgram stored, const CacheKey& key)
      : module_(std::make_shared<Module>(context, stored.cubin)),
        description_(std::move(stored.description)),
        on_tensor_cores_(std::move(stored.on_tensor_cores)),
        key_(key) {
    for (auto& variable : description_.variables) {
      variable.size = module_->variable(variable.symbol).size();
    }
    std::erase_if(description_.variables, [](const auto& variable) { return variable.size == 0; });
  }

  const protocol::ParsedProgram& description() const override { return description_; }

  std::unique_ptr<backend::Code> load(const protocol::KernelInfo& kernel) override {
    auto function = std::make_unique<Function>(module_, kernel.symbol, kernel.signature,
                                               protocol::VariableParameters{}, 0);
    function->info.cache_key = key_;
    function->uses_tensor_cores = std::ranges::count(on_tensor_cores_, kernel.symbol) != 0;
    return function;
  }

  void* address_of(const protocol::VariableInfo& variable) override {
    return module_->variable(variable.symbol).data();
  }

 private:
  std::shared_ptr<Module> module_;
  protocol::ParsedProgram description_;
  std::vector<std::string> on_tensor_cores_;
  CacheKey key_;
};

}  // namespace

std::unique_ptr<backend::VendorProgram> build_nvrtc_program(Context& context,
                                                            const protocol::ParseRequest& request,
                                                            cache::Store& store) {
  static const auto& nvrtc_build = *new auto(build_id(find_toolkit_library("nvrtc")));
  protocol::ParseRequest rooted = request;
  const CacheKey key = cache::make_key({"nvrtc", nvrtc_build, cache::remove_places(rooted)});
  rooted.roots.emplace_back(".");

  const auto make = [&] {
    // First, so that a header which changes during the compile is noticed afterwards.
    protocol::Inputs inputs = find_nvrtc_inputs(rooted);
    const NvrtcOutput output = run_nvrtc(request);
    StoredProgram program{output.cubin, describe_nvrtc_output(request, output)};
    program.description.inputs = std::move(inputs);
    for (const protocol::KernelInfo& kernel : program.description.kernels) {
      if (uses_tensor_cores(output.ptx, kernel.symbol))
        program.on_tensor_cores.push_back(kernel.symbol);
    }
    CacheEntry entry{protocol::encode(program),
                     cache::describe_program(program.description, CacheFormat::cubin,
                                             request.compute_capability)};
    entry.metadata.gpu = output.resources;
    return entry;
  };
  StoredProgram stored;
  const cache::Found found = store.obtain(key, make, [&](const CacheEntry& entry) {
    stored = protocol::decode<StoredProgram>(entry.bytes);
    protocol::DiskView disk(rooted);
    return cache::find_changes(stored.description.inputs, disk);
  });
  return std::make_unique<NvrtcProgram>(context, std::move(stored), found.key);
}

}  // namespace lanewise::cuda
