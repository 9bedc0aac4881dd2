#include "cuda/run/product.h"

#include <fmt/format.h>

#include <algorithm>
#include <cereal/types/array.hpp>
#include <cstring>
#include <vector>

#include "cache/keys.h"
#include "cuda/driver/toolkit.h"
#include "cuda/run/library_call.h"
#include "protocol/wire.h"
#include "support/narrow_floats.h"

namespace lanewise::cuda {
namespace {

using backend::Product;
using enum NumberType;

// What NVIDIA recommends for its largest GPUs.
constexpr std::uint64_t most_workspace_bytes = 32 << 20;

// By cuBLASLt's number for each, from 1. It has hundreds more, which we leave unnamed.
constexpr std::array<TileShape, 35> tiles{
    {{8, 8},     {8, 16},    {16, 8},    {8, 32},    {16, 16},  {32, 8},    {8, 64},
     {16, 32},   {32, 16},   {64, 8},    {32, 32},   {32, 64},  {64, 32},   {32, 128},
     {64, 64},   {128, 32},  {64, 128},  {128, 64},  {64, 256}, {128, 128}, {256, 64},
     {64, 512},  {128, 256}, {256, 128}, {512, 64},  {64, 96},  {96, 64},   {96, 128},
     {128, 160}, {160, 128}, {192, 128}, {128, 192}, {128, 96}, {32, 256},  {256, 32}}};

TileShape transposed(TileShape tile) { return {tile[1], tile[0]}; }

lt::DataType data_type(NumberType type) {
  using T = lt::DataType;
  constexpr std::array types{T::float64,  T::float32, T::float32, T::float16,
                             T::bfloat16, T::int8,    T::int32};
  return types.at(static_cast<std::size_t>(type));
}

lt::ComputeType compute_type(const Product& product) {
  using T = lt::ComputeType;
  if (product.accumulator == float64) return T::float64;
  if (product.accumulator == float16) return T::float16;
  if (product.accumulator == int32) return T::int32;
  if (product.input == product.a.type) return T::float32;
  if (product.input == tf32) return T::float32_from_tf32;
  return product.input == float16 ? T::float32_from_float16 : T::float32_from_bfloat16;
}

std::uint32_t epilogue(const Product& product) {
  constexpr std::array<std::uint32_t, 3> activations{0, lt::relu, lt::gelu};
  std::uint32_t bits = activations.at(static_cast<std::size_t>(product.activation));
  if (product.has_bias) bits |= lt::bias;
  return bits != 0 ? bits : lt::plain;
}

// Alpha or beta in the type of the sums, at the start of the result.
std::uint64_t factor(double value, NumberType type) {
  if (type == float64) return std::bit_cast<std::uint64_t>(value);
  if (type == int32) return static_cast<std::int32_t>(value);
  const auto single = static_cast<float>(value);
  return type == float16 ? Float16(single).bits : std::bit_cast<std::uint32_t>(single);
}

// Read as column-major, each of our matrices is its own transpose, so cuBLASLt multiplies B by A.
class LtProduct final : public backend::ProductCode {
 public:
  LtProduct(const Product& product, const lt::Library& api, lt::Handle handle,
            const std::string* interned_name)
      : ProductCode(product, {.library = "cuBLASLt"}),
        interned_name(interned_name),
        api_(api),
        handle_(handle),
        operation_(create(api.operation_create, api.operation_destroy, compute_type(product),
                          data_type(product.accumulator))),
        a_(describe(product.a)),
        b_(describe(product.b)),
        c_(describe(product.c)) {
    using enum lt::OperationAttribute;
    set(api.operation_set, operation_, transpose_a, std::int32_t{product.b.transposed});
    set(api.operation_set, operation_, transpose_b, std::int32_t{product.a.transposed});
    set(api.operation_set, operation_, epilogue, cuda::epilogue(product));
    // Until the product runs, only the address's alignment matters.
    if (product.has_bias) {
      set(api.operation_set, operation_, bias, std::uintptr_t{256} + product.alignments[3]);
    }
  }

  std::optional<lt::Candidate> search() const {
    const std::vector<lt::Candidate> candidates = suggest(product.tile ? 32 : 1);
    if (candidates.empty()) return std::nullopt;
    if (!product.tile) return candidates.front();
    for (const lt::Candidate& candidate : candidates) {
      if (tile_of(candidate) == product.tile) return candidate;
    }
    for (const lt::Candidate& candidate : candidates) {
      if (const auto changed = with_tile(candidate, *product.tile)) return changed;
    }
    return candidates.front();
  }

  void adopt(const lt::Candidate& candidate) {
    chosen_ = candidate;
    std::uint64_t implementation = 0;
    std::size_t written = 0;
    check(api_.algorithm_capability(&chosen_.algorithm, lt::AlgorithmCapability::implementation,
                                    &implementation, sizeof implementation, &written));
    plan.uses_tensor_cores = (implementation & lt::tensor_core_implementations) != 0;
    plan.tile = tile_of(chosen_);
  }

  std::size_t workspace_bytes() const { return chosen_.workspace_bytes; }

  void run(const backend::ProductArguments& arguments, void* workspace, StreamHandle stream) const {
    const std::uint64_t alpha = factor(arguments.alpha, product.accumulator);
    const std::uint64_t beta = factor(arguments.beta, product.accumulator);
    const std::scoped_lock lock(mutex_);
    if (product.has_bias) {
      set(api_.operation_set, operation_, lt::OperationAttribute::bias,
          reinterpret_cast<std::uintptr_t>(arguments.bias));
    }
    check(api_.multiply(handle_, operation_.get(), &alpha, arguments.b, b_.get(), arguments.a,
                        a_.get(), &beta, arguments.c, c_.get(), arguments.c, c_.get(),
                        &chosen_.algorithm, workspace, workspace_bytes(), stream));
  }

  const std::string* const interned_name;

 private:
  void check(lt::Status status) const {
    if (status == lt::Status::success) return;
    throw DeviceError(fmt::format("cuBLASLt returned {}", api_.status_name(status)));
  }

  template <class Object>
  std::shared_ptr<Object> create(auto make, lt::Status (*destroy)(Object*),
                                 auto... arguments) const {
    Object* object = nullptr;
    check(make(&object, arguments...));
    return {object, destroy};
  }

  void set(auto setter, const auto& object, auto attribute, auto value) const {
    check(setter(object.get(), attribute, &value, sizeof value));
  }

  std::shared_ptr<lt::OpaqueLayout> describe(const backend::Matrix& matrix) const {
    auto layout = create(api_.layout_create, api_.layout_destroy, data_type(matrix.type),
                         matrix.columns, matrix.rows, matrix.leading_dimension);
    set(api_.layout_set, layout, lt::LayoutAttribute::batches,
        static_cast<std::int32_t>(product.batches));
    set(api_.layout_set, layout, lt::LayoutAttribute::batch_stride, matrix.batch_stride);
    return layout;
  }

  // Best first.
  std::vector<lt::Candidate> suggest(int most) const {
    using enum lt::PreferenceAttribute;
    const auto preference = create(api_.preference_create, api_.preference_destroy);
    const auto prefer = [&](lt::PreferenceAttribute attribute, auto value) {
      set(api_.preference_set, preference, attribute, value);
    };
    prefer(workspace_bytes, most_workspace_bytes);
    // The other ways to split the sums round each part to the result's type.
    if (product.c.type != product.accumulator) {
      prefer(reduction_schemes, lt::reduce_in_compute_type);
    }
    prefer(alignment_a, product.alignments[1]);
    prefer(alignment_b, product.alignments[0]);
    prefer(alignment_c, product.alignments[2]);
    prefer(alignment_d, product.alignments[2]);
    if (!product.use_tensor_cores) prefer(implementations, ~lt::tensor_core_implementations);
    std::vector<lt::Candidate> candidates(most);
    int count = 0;
    const lt::Status status =
        api_.suggest(handle_, operation_.get(), b_.get(), a_.get(), c_.get(), c_.get(),
                     preference.get(), most, candidates.data(), &count);
    if (status != lt::Status::success) return {};
    candidates.resize(count);
    return candidates;
  }

  std::optional<TileShape> tile_of(const lt::Candidate& candidate) const {
    std::uint32_t number = 0;
    std::size_t written = 0;
    check(api_.algorithm_get(&candidate.algorithm, lt::AlgorithmSetting::tile, &number,
                             sizeof number, &written));
    if (number == 0 || number > tiles.size()) return std::nullopt;
    return transposed(tiles.at(number - 1));
  }

  std::optional<lt::Candidate> with_tile(lt::Candidate candidate, TileShape tile) const {
    const auto* found = std::ranges::find(tiles, transposed(tile));
    if (found == tiles.end()) return std::nullopt;
    const std::uint32_t number = found - tiles.begin() + 1;
    check(api_.algorithm_set(&candidate.algorithm, lt::AlgorithmSetting::tile, &number,
                             sizeof number));
    lt::Candidate checked;
    if (api_.algorithm_check(handle_, operation_.get(), b_.get(), a_.get(), c_.get(), c_.get(),
                             &candidate.algorithm, &checked) != lt::Status::success ||
        checked.workspace_bytes > most_workspace_bytes) {
      return std::nullopt;
    }
    candidate.workspace_bytes = checked.workspace_bytes;
    return candidate;
  }

  const lt::Library& api_;
  lt::Handle handle_;
  mutable std::mutex mutex_;  // the operation holds the bias's address
  std::shared_ptr<lt::OpaqueOperation> operation_;
  std::shared_ptr<lt::OpaqueLayout> a_, b_, c_;
  lt::Candidate chosen_;
};

const LtProduct& code_of(const backend::ProductCommand& command) {
  return static_cast<const LtProduct&>(*command.code);
}

}  // namespace

backend::ProductChoice ProductLibrary::choose(const Product& product, const std::string& gpu_name,
                                              cache::Store& store) {
  const Context::Scope scope(context_);
  const std::scoped_lock lock(mutex_);
  if (!api_) {
    const std::filesystem::path path = find_toolkit_library("cublasLt");
    if (path.empty()) return "cuBLASLt is not installed";
    try {
      api_.emplace(path);
    } catch (const DeviceError& error) {
      return fmt::format("cuBLASLt cannot be loaded: {}", error.what());
    }
  }
  // As when it is newer than the driver, or no longer knows the GPU.
  if (const lt::Status status = handle_ ? lt::Status::success : api_->create(&handle_);
      status != lt::Status::success) {
    handle_ = nullptr;
    return fmt::format("cuBLASLt cannot start on this GPU: {}", api_->status_name(status));
  }
  auto code = std::make_shared<LtProduct>(product, *api_, handle_, context_.intern("matmul"));
  const CacheKey key = cache::make_key(
      {"matmul", protocol::encode(product), gpu_name, std::to_string(api_->version())});
  std::optional<lt::Candidate> candidate;
  if (const auto entry = store.find_uncounted(key)) {
    std::memcpy(&candidate.emplace(), entry->bytes.data(),
                std::min(entry->bytes.size(), sizeof *candidate));
  } else {
    candidate = code->search();
    if (!candidate) return "cuBLASLt has no algorithm for this product";
    store.put(key, {std::string(reinterpret_cast<const char*>(&*candidate), sizeof *candidate)});
  }
  code->adopt(*candidate);
  return code;
}

void ProductRunner::submit(const backend::ProductCommand& command, StreamHandle stream,
                           LaunchLog& log) {
  const LtProduct& code = code_of(command);
  code.run(command.arguments, reserve(code.workspace_bytes()), stream);
  log.add(code.interned_name);
}

std::shared_ptr<OpaqueGraph> ProductRunner::capture(const backend::ProductCommand& command) {
  const LtProduct& code = code_of(command);
  void* workspace = reserve(code.workspace_bytes());
  const auto stream = context_.create_stream();
  return capture_work(context_, stream.get(),
                      [&] { code.run(command.arguments, workspace, stream.get()); });
}

void* ProductRunner::reserve(std::size_t bytes) {
  if (bytes > memory_.bytes() && !memory_.replace(std::bit_ceil(bytes), 0)) {
    context_.fail(Result::out_of_memory, "allocate a matrix product's workspace");
  }
  return memory_.address();
}

}  // namespace lanewise::cuda
