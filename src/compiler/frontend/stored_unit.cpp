#include "frontend/stored_unit.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>

#include <nlohmann/json.hpp>

#include "frontend/finish.h"
#include "lanewise/error.h"
#include "passes/debug_info.h"

namespace lanewise {

// NOLINTBEGIN(misc-use-internal-linkage): the library finds these by their arguments' namespace
NLOHMANN_JSON_SERIALIZE_ENUM(Type::Kind, {{Type::Kind::none, "none"},
                                          {Type::Kind::boolean, "boolean"},
                                          {Type::Kind::signed_integer, "signed"},
                                          {Type::Kind::unsigned_integer, "unsigned"},
                                          {Type::Kind::floating, "floating"},
                                          {Type::Kind::bfloat16, "bfloat16"},
                                          {Type::Kind::pointer, "pointer"},
                                          {Type::Kind::array, "array"},
                                          {Type::Kind::record, "record"},
                                          {Type::Kind::complex, "complex"}})
void to_json(nlohmann::json& json, const Field& field);
void from_json(const nlohmann::json& json, Field& field);
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Type, kind, name, size, alignment, is_const,
                                                element, fields)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Signature, name, parameters, argument_bytes,
                                                max_threads_per_block)

void to_json(nlohmann::json& json, const Field& field) {
  json = nlohmann::json::array({field.name, field.type, field.offset, field.bits, field.first_bit});
}
void from_json(const nlohmann::json& json, Field& field) {
  field = {json.at(0), json.at(1), json.at(2), std::nullopt, json.at(3), json.at(4)};
}

namespace protocol {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(KernelInfo, symbol, signature)
}

namespace frontend {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(NamedVariable, name, type, is_managed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(CodeOptions, fast_math, contract, flush_denormals,
                                                precise_division, precise_square_root,
                                                max_registers, line_info, device_debug)
// NOLINTEND(misc-use-internal-linkage)

namespace {

constexpr llvm::StringLiteral metadata_name = "lanewise.unit";

struct StoredUnit {
  TranslationUnit unit;
  CodeOptions options;
  std::string path;
};

[[noreturn]] void refuse(std::string_view reason) {
  throw CompileError(fmt::format("the program's device code is damaged: {}", reason));
}

StoredUnit load_unit(const std::string& bytes, llvm::LLVMContext& context) try {
  auto module = llvm::parseBitcodeFile({bytes, "program"}, context);
  if (!module) refuse(llvm::toString(module.takeError()));
  llvm::NamedMDNode* metadata = (*module)->getNamedMetadata(metadata_name);
  if (!metadata) refuse("it has no description");
  const auto json = nlohmann::json::parse(
      llvm::cast<llvm::MDString>(metadata->getOperand(0)->getOperand(0))->getString());
  metadata->eraseFromParent();
  passes::anchor_files(**module, json.value("directory", "."));
  return {{std::move(*module), json.at("kernels"), json.at("variables")},
          json.at("options"),
          json.at("path")};
} catch (const nlohmann::json::exception& error) {
  refuse(error.what());
}

void keep_more_exact(CodeOptions& options, const CodeOptions& other) {
  options.fast_math &= other.fast_math;
  options.contract &= other.contract;
  options.flush_denormals &= other.flush_denormals;
  options.precise_division |= other.precise_division;
  options.precise_square_root |= other.precise_square_root;
  options.max_registers = std::max(options.max_registers, other.max_registers);
  options.line_info |= other.line_info;
  options.device_debug |= other.device_debug;
}

}  // namespace

std::string store_unit(TranslationUnit& unit, const CodeOptions& options, const std::string& path,
                       const std::string& directory) {
  const nlohmann::json json{{"kernels", unit.kernels},
                            {"variables", unit.variables_by_symbol},
                            {"options", options},
                            {"path", path},
                            {"directory", directory}};
  llvm::LLVMContext& context = unit.module->getContext();
  const std::string text = json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  unit.module->getOrInsertNamedMetadata(metadata_name)
      ->addOperand(llvm::MDNode::get(context, llvm::MDString::get(context, text)));
  std::string bytes;
  llvm::raw_string_ostream stream(bytes);
  llvm::WriteBitcodeToFile(*unit.module, stream);
  return bytes;
}

protocol::ParsedProgram link_units(const protocol::LinkRequest& request) {
  llvm::LLVMContext context;
  StoredUnit program = load_unit(request.units.at(0), context);
  for (const std::string& bytes : request.units | std::views::drop(1)) {
    StoredUnit next = load_unit(bytes, context);
    keep_more_exact(program.options, next.options);
    link(program.unit, std::move(next.unit), next.path);
  }
  return finish(program.unit, program.options,
                {.sources = {{"<program>", ""}}, .directory = ".", .tools = request.tools});
}

}  // namespace frontend
}  // namespace lanewise
