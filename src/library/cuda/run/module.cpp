#include "cuda/run/module.h"

#include <alloca.h>
#include <fmt/format.h>

#include "backend/status.h"
#include "support/aligned_bytes.h"
#include "support/types.h"

namespace lanewise::cuda {

Module::Module(Context& context, const std::string& cubin) : context_(context) {
  const Context::Scope scope(context_);
  context_.check(context_.api.module_load(&handle_, cubin.c_str()), "load GPU code");
}

Module::~Module() {
  const Context::Scope scope(context_);
  context_.api.module_unload(handle_);
}

FunctionHandle Module::function(const std::string& name) const {
  const Context::Scope scope(context_);
  FunctionHandle function = nullptr;
  context_.check(context_.api.module_function(&function, handle_, name.c_str()), "load a kernel");
  return function;
}

int Module::attribute(FunctionHandle function, FunctionAttribute attribute) const {
  const Context::Scope scope(context_);
  int value = 0;
  context_.check(context_.api.function_get(&value, attribute, function), "inspect a kernel");
  return value;
}

std::span<std::byte> Module::variable(const std::string& name) const {
  const Context::Scope scope(context_);
  void* address = nullptr;
  std::size_t bytes = 0;
  const Result result = context_.api.module_global(&address, &bytes, handle_, name.c_str());
  if (result == Result::not_found) return {};
  context_.check(result, "find a variable");
  return {static_cast<std::byte*>(address), bytes};
}

Function::Function(std::shared_ptr<Module> module, const std::string& entry,
                   const Signature& signature, protocol::VariableParameters variable_parameters,
                   std::size_t moved_shared_bytes)
    : module_(std::move(module)),
      handle_(module_->function(entry)),
      interned_name_(module_->context().intern(signature.name)),
      moved_shared_bytes_(moved_shared_bytes),
      signature_(signature) {
  name = signature.name;
  variables = std::move(variable_parameters);
  for (const Field& parameter : signature.parameters) offsets_.push_back(parameter.offset);
  for (std::size_t i = 0; i < variables.size(); ++i) {
    offsets_.push_back(align_up(signature.argument_bytes, sizeof(void*)) + i * sizeof(void*));
  }
  const int bytes = module_->attribute(handle_, FunctionAttribute::static_shared_bytes);
  info.static_shared_bytes = bytes + moved_shared_bytes;
  info.registers = module_->attribute(handle_, FunctionAttribute::registers);
  info.local_bytes = module_->attribute(handle_, FunctionAttribute::local_bytes);
  allowed_shared_bytes_ = protocol::gpu_default_shared_bytes -
                          std::min<std::size_t>(bytes, protocol::gpu_default_shared_bytes);
}

void Function::allow_coarsening(const protocol::Coarsening& coarsening, int processors) {
  coarsening_ = coarsening;
  if (coarsening.is_requested) return;
  // It pays once the plain threads would not all be resident, if enough coarse ones remain.
  least_threads_to_coarsen_ = std::int64_t{processors} * std::max(3072U, 256 * coarsening.factor);
}

LaunchConfig Function::coarsened(LaunchConfig config) const {
  const std::int64_t factor = coarsening_.factor;
  if (factor == 1 || config.cooperative ||
      config.grid.volume() < least_threads_to_coarsen_ / config.block.volume()) {
    return config;
  }
  if (coarsening_.shrinks_block) {
    config.block.x /= factor;
  } else if (config.grid.x >= factor) {
    config.grid.x = ceil_div(config.grid.x, factor);
  }
  return config;
}

void Function::follow(const PlanChoices& choices) {
  if (choices.hints == LaunchHints{}) return;
  const Context::Scope scope(module_->context());
  hints_ = std::make_unique<Hints>(module_->context(), handle_, choices.hints, block_loop_);
  if (!choices.hints.persist) return;
  if (const Field* pointer = find_pointer_parameter(signature_, *choices.hints.persist)) {
    persisting_offset_ = pointer->offset;
  }
}

void Function::describe(const LaunchConfig& asked, ExecutionPlan& plan) const {
  const LaunchConfig config = coarsened(asked);
  plan.grid = config.grid;
  plan.block = config.block;
  const bool is_coarsened = config.grid != asked.grid || config.block != asked.block;
  plan.choices.code.coarsening = is_coarsened ? coarsening_.factor : 1;

  Context& context = module_->context();
  const Context::Scope scope(context);
  const std::size_t shared = config.shared_bytes + moved_shared_bytes_;
  allow_shared_bytes(shared);
  const auto threads = static_cast<int>(config.block.volume());
  int blocks = 0;
  context.check(context.api.resident_blocks(&blocks, handle_, threads, shared), "inspect a kernel");
  const auto in_whole_warps = static_cast<double>(align_up(threads, 32));
  plan.gpu = {
      module_->attribute(handle_, FunctionAttribute::registers),
      module_->attribute(handle_, FunctionAttribute::local_bytes), blocks,
      blocks * in_whole_warps / context.attribute(DeviceAttribute::max_threads_per_multiprocessor)};
  if (hints_) hints_->describe(asked.cooperative, plan);
}

KernelNode Function::bind(const LaunchConfig& asked, const std::byte* arguments,
                          const void** parameters, const void* setup) const {
  const LaunchConfig config = coarsened(asked);
  const std::size_t shared = config.shared_bytes + moved_shared_bytes_;
  if (shared > allowed_shared_bytes_) allow_shared_bytes(shared);
  for (std::size_t i = 0; i < offsets_.size(); ++i) parameters[i] = arguments + offsets_[i];
  // Without a setup, only a coarsened kernel has this one, and takes its low half.
  parameters[offsets_.size()] = setup ? setup : &asked.grid.x;
  const auto narrow = [](Dim3 extent) {
    return std::array{static_cast<unsigned>(extent.x), static_cast<unsigned>(extent.y),
                      static_cast<unsigned>(extent.z)};
  };
  return {handle_, narrow(config.grid), narrow(config.block), static_cast<unsigned>(shared),
          parameters};
}

void Function::launch(StreamHandle stream, LaunchLog& log, const LaunchConfig& config,
                      const std::byte* arguments, const void* setup, void* counter) const {
  // The runtime's limit on the arguments' size bounds this.
  auto* parameters = static_cast<const void**>(alloca(parameter_count() * sizeof(void*)));
  const KernelNode node = bind(config, arguments, parameters, setup);
  const Driver& api = module_->context().api;
  const auto call = [&](auto function, auto... extra) {
    return function(handle_, node.grid[0], node.grid[1], node.grid[2], node.block[0], node.block[1],
                    node.block[2], node.shared_bytes, stream, parameters, extra...);
  };
  if (hints_) [[unlikely]] {
    check_launch(launch_with_hints(stream, node, config.cooperative, arguments, counter), config);
  } else {
    check_launch(config.cooperative ? call(api.launch_cooperative) : call(api.launch, nullptr),
                 config);
  }
  log.add(interned_name_);
}

Result Function::launch_with_hints(StreamHandle stream, const KernelNode& plain, bool cooperative,
                                   const std::byte* arguments, void* counter) const {
  const void* persisting = nullptr;
  if (persisting_offset_) {
    std::memcpy(static_cast<void*>(&persisting), arguments + *persisting_offset_,
                sizeof persisting);
  }
  const Hints::Launch launch(*hints_, plain, used_parameters(), cooperative, persisting, counter);
  const KernelNode& node = launch.node;
  const LaunchShape shape{node.grid,
                          node.block,
                          node.shared_bytes,
                          stream,
                          launch.attributes.data(),
                          static_cast<unsigned>(launch.attributes.size())};
  return module_->context().api.launch_with_attributes(&shape, handle_, node.parameters, nullptr);
}

void Function::allow_shared_bytes(std::size_t bytes) const {
  std::scoped_lock lock(opting_in_);
  if (bytes <= allowed_shared_bytes_) return;
  Context& context = module_->context();
  context.check(context.api.function_set(handle_, FunctionAttribute::max_dynamic_shared_bytes,
                                         static_cast<int>(bytes)),
                "raise a kernel's shared memory limit");
  allowed_shared_bytes_ = bytes;
}

void Function::refuse(Result result, const LaunchConfig& config) const {
  if (result == Result::cooperative_launch_too_large) {
    throw backend::Numbered<UsageError>(
        backend::Status::cooperative_too_large,
        fmt::format(
            "kernel '{}': a cooperative grid of {} blocks is more than the GPU can hold at once",
            name, config.grid.volume()));
  }
  if (result == Result::launch_out_of_resources) {
    throw backend::Numbered<UsageError>(
        backend::Status::out_of_resources,
        fmt::format("kernel '{}' needs too many registers for a block of {} threads", name,
                    config.block.volume()));
  }
  module_->context().fail(result, fmt::format("launch kernel '{}'", name));
}

}  // namespace lanewise::cuda
