#include "fusion/model/transfer_kernel.h"

#include <cstring>

#include "fusion/model/building.h"

namespace lanewise::fusion {
namespace {

using namespace llvm;
using analysis::Register;

constexpr std::int64_t block_size = 1024;
// The parameters are the count, the destination, and then the source or the unit's words.
constexpr std::uint32_t destination_place = 8;
constexpr std::uint32_t source_place = 16;

}  // namespace

std::unique_ptr<Module> transfer_kernel(LLVMContext& context, bool is_copy, std::int64_t unit) {
  std::unique_ptr<Module> module = new_module(context);
  IRBuilder<> builder(context);
  const std::int64_t word_bytes = unit > 8 ? 4 : unit;
  llvm::Type* word = builder.getIntNTy(8 * word_bytes);
  SmallVector<llvm::Type*> parameters{builder.getInt64Ty(), builder.getPtrTy()};
  is_copy ? parameters.push_back(builder.getPtrTy()) : parameters.append(unit / word_bytes, word);
  Function& kernel = start_function(builder, *module, parameters);
  kernel.setName(is_copy ? "copy" : "fill");

  const auto read = [&](Register which) {
    return builder.CreateZExt(read_register(builder, which, 0), builder.getInt64Ty());
  };
  Value* first = builder.CreateMul(read(Register::block_index), builder.getInt64(block_size));
  Value* index = builder.CreateAdd(first, read(Register::thread_index));
  emit_when(builder, builder.CreateICmpSLT(index, kernel.getArg(0)), [&] {
    for (std::int64_t part = 0; part < unit / word_bytes; ++part) {
      const auto address = [&](unsigned parameter) {
        return builder.CreateGEP(ArrayType::get(word, unit / word_bytes), kernel.getArg(parameter),
                                 {index, builder.getInt64(part)});
      };
      const Align alignment = commonAlignment(Align(unit), part * word_bytes);
      Value* value = is_copy ? builder.CreateAlignedLoad(word, address(2), alignment)
                             : static_cast<Value*>(kernel.getArg(2 + part));
      builder.CreateAlignedStore(value, address(1), alignment);
    }
  });
  return module;
}

protocol::LaunchNode transfer_launch(const protocol::GraphNode& transfer, std::int64_t unit) {
  protocol::PackedArguments arguments{.bytes = std::string(source_place + 16, '\0')};
  std::int64_t count = 0;
  if (const auto* copy = std::get_if<protocol::CopyNode>(&transfer)) {
    count = copy->bytes / unit;
    arguments.pointers = {{destination_place, copy->to}, {source_place, copy->from}};
  } else {
    const auto& fill = std::get<protocol::FillNode>(transfer);
    count = fill.bytes / unit;
    arguments.pointers = {{destination_place, fill.to}};
    for (std::int64_t at = 0; at < unit; ++at) {
      arguments.bytes[source_place + at] = fill.pattern[at % fill.pattern.size()];
    }
  }
  std::memcpy(arguments.bytes.data(), &count, sizeof count);
  return {
      .grid = ceil_div(count, block_size), .block = block_size, .arguments = std::move(arguments)};
}

}  // namespace lanewise::fusion
