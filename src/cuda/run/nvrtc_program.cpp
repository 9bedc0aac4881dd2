#include "cuda/run/nvrtc_program.h"

#include "cuda/run/module.h"
#include "cuda/run/nvrtc_signatures.h"

namespace lanewise::cuda {
namespace {

class NvrtcProgram final : public backend::VendorProgram {
 public:
  NvrtcProgram(Context& context, const protocol::ParseRequest& request, const NvrtcOutput& output)
      : module_(std::make_shared<Module>(context, output.cubin)),
        description_(describe_nvrtc_output(request, output)) {
    for (auto& variable : description_.variables) {
      variable.size = module_->variable(variable.symbol).size();
    }
    std::erase_if(description_.variables, [](const auto& variable) { return variable.size == 0; });
  }

  const protocol::ParsedProgram& description() const override { return description_; }

  std::unique_ptr<backend::Code> load(const protocol::KernelInfo& kernel) override {
    return std::make_unique<Function>(module_, kernel.symbol, kernel.signature,
                                      protocol::VariableParameters{}, 0);
  }

  void* address_of(const protocol::VariableInfo& variable) override {
    return module_->variable(variable.symbol).data();
  }

 private:
  std::shared_ptr<Module> module_;
  protocol::ParsedProgram description_;
};

}  // namespace

std::unique_ptr<backend::VendorProgram> build_nvrtc_program(Context& context,
                                                            const protocol::ParseRequest& request) {
  return std::make_unique<NvrtcProgram>(context, request, run_nvrtc(request));
}

}  // namespace lanewise::cuda
