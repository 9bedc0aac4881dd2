#include "fusion/emit/build_kernel.h"

#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/ConstantRange.h>

#include "fusion/model/building.h"
#include "passes/debug_info.h"
#include "passes/pipeline.h"
#include "support/digest.h"
#include "widen/hoist.h"

namespace lanewise::fusion {
namespace {

using namespace llvm;
using analysis::Register;

// Just enough to turn cells into values and to lose the pointers that only they replaced.
constexpr std::string_view cleanup_passes =
    "sroa<modify-cfg>,sccp,simplifycfg,early-cse,instsimplify,simplifycfg,adce";
constexpr std::size_t max_names = 6;

// An operand that reaches the code at run time.
struct Column {
  unsigned operand;
  bool is_used = false;
  bool is_in_table = false;
  unsigned parameter = 0;
  std::uint32_t place = 0;  // in the arguments, or in a row of the table
};

// The bodies that have one code: rows [first, first + count) of every launch.
struct Part {
  unsigned first = 0;
  unsigned count = 0;
  Function* code = nullptr;  // takes the columns
  std::vector<Column> columns;
  unsigned table_parameter = 0;
  std::uint32_t table_place = 0;
  std::uint32_t row_bytes = 0;
};

std::string name_of(ArrayRef<Body> bodies) {
  SetVector<StringRef> names;
  for (const Body& body : bodies) names.insert_range(body.names);
  return join(names.getArrayRef().take_front(max_names), "+") +
         (names.size() > max_names ? "+..." : "");
}

void write(protocol::PackedArguments& all, std::uint32_t at,
           const protocol::PackedArguments& part) {
  all.bytes.replace(at, part.bytes.size(), part.bytes);
  for (const auto& [place, address] : part.pointers) all.pointers[at + place] = address;
  for (const auto& [place, bytes] : part.run_time) all.run_time[at + place] = bytes;
  for (const auto& [place, texture] : part.textures) all.textures[at + place] = texture;
}

protocol::LaunchNode shape_of(const Launch& launch) {
  protocol::LaunchNode shape{.block = launch.bodies.front().block};
  for (const Body& body : launch.bodies) {
    shape.grid = {std::max(shape.grid.x, body.grid.x), std::max(shape.grid.y, body.grid.y),
                  body.grid.z * std::ssize(launch.bodies)};
    shape.shared_bytes = std::max(shape.shared_bytes, body.dynamic_shared_bytes);
  }
  return shape;
}

void bound_block_indices(Module& module, ArrayRef<protocol::LaunchNode> launches) {
  for (const unsigned axis : {0, 1, 2}) {
    std::int64_t end = 1;
    for (const protocol::LaunchNode& launch : launches)
      end = std::max(end, to_array(launch.grid)[axis]);
    Function* reader =
        Intrinsic::getDeclarationIfExists(&module, register_reader(Register::block_index, axis));
    if (!reader) continue;
    for (User* user : reader->users()) {
      cast<CallInst>(user)->removeRetAttr(Attribute::Range);
      cast<CallInst>(user)->addRangeRetAttr(ConstantRange(APInt(32, 0), APInt(32, end)));
    }
  }
}

class KernelBuilder {
 public:
  KernelBuilder(ArrayRef<const Launch*> launches, const protocol::Specialization& facts)
      : launches_(launches),
        facts_(facts),
        model_(launches.front()->bodies),
        builder_(model_.front().code->getContext()),
        module_(new_module(builder_.getContext())),
        importer_(*module_) {}

  BuiltKernel build() {
    for (const auto [row, body] : enumerate(model_)) {
      if (row == 0 || body.code != model_[row - 1].code) parts_.push_back({unsigned(row)});
      ++parts_.back().count;
    }
    for (Part& part : parts_) {
      specialize(part);
      lay_out(part);
    }
    signature_.name = name_of(model_);
    BuiltKernel built{{.signature = signature_}};
    protocol::Variant& variant = built.kernel.variant;
    variant.symbol = "fused_" + built.kernel.signature.name;
    std::ranges::replace_if(variant.symbol, [](char letter) { return !isAlnum(letter); }, '_');
    variant.specialization = facts_;
    emit_kernel(variant.symbol);
    for (const Launch* launch : launches_) {
      built.launches.emplace_back(shape_of(*launch)).arguments = pack_arguments(*launch);
    }
    bound_block_indices(*module_, built.launches);
    raw_string_ostream bitcode(variant.code.bitcode);
    WriteBitcodeToFile(*module_, bitcode);
    variant.code.identity = digest(variant.code.bitcode);
    return built;
  }

 private:
  bool is_side_by_side() const { return model_.size() > 1; }
  const Operand& operand(const Part& part, unsigned index) const {
    return model_[part.first].operands[index];
  }

  // Whether the test holds for each of the part's bodies, given also the part's first in its
  // launch.
  bool holds_in_all(const Part& part, function_ref<bool(const Body&, const Body&)> test) const {
    return all_of(launches_, [&](const Launch* launch) {
      const auto rows = ArrayRef(launch->bodies).slice(part.first, part.count);
      return all_of(rows, [&](const Body& body) { return test(body, rows.front()); });
    });
  }

  // Floating-point values stay parameters: a new learning rate should not cost a compilation.
  Constant* constant(const Part& part, unsigned index) const {
    const Operand& own = operand(part, index);
    const std::optional<std::int64_t> value = constant_integer(own.value);
    if (!own.type->isIntegerTy() || !value ||
        !holds_in_all(part, [&](const Body& body, auto&) { return body.operands[index] == own; })) {
      return nullptr;
    }
    return ConstantInt::get(own.type, APInt(64, *value).trunc(own.type->getIntegerBitWidth()));
  }

  // Operands that are always equal share a column.
  unsigned column_for(Part& part, unsigned index) const {
    const auto same = find_if(part.columns, [&](const Column& column) {
      return holds_in_all(part, [&](const Body& body, auto&) {
        return body.operands[index] == body.operands[column.operand];
      });
    });
    const unsigned number = same - part.columns.begin();
    if (same == part.columns.end()) part.columns.push_back({index});
    return number;
  }

  void specialize(Part& part) {
    const Body& body = model_[part.first];
    // The back ends know a grid-stride loop by its use of the real grid's size.
    const unsigned real_extents = is_side_by_side() ? 0 : 3;
    std::map<unsigned, unsigned> columns;
    for (unsigned index = real_extents; index < body.operands.size(); ++index) {
      if (!constant(part, index)) columns[index] = column_for(part, index);
    }
    part.code =
        &start_function(builder_, *module_, map_to_vector(part.columns, [&](const Column& column) {
                          return operand(part, column.operand).type;
                        }));
    part.code->addFnAttrs(
        AttrBuilder(builder_.getContext(), body.code->getAttributes().getFnAttrs()));
    const auto value_of = [&](unsigned index) -> Value* {
      if (columns.contains(index)) return part.code->getArg(columns.at(index));
      return constant(part, index);
    };
    SmallVector<Value*> values;
    for (unsigned index = 0; index < body.operands.size(); ++index) {
      values.push_back(index < real_extents ? read_register(builder_, Register::grid_size, index)
                                            : value_of(index));
    }
    const auto is_inside = [&](unsigned axis) {
      return builder_.CreateICmpULT(read_register(builder_, Register::block_index, axis),
                                    values[axis]);
    };
    emit_when(
        builder_, is_side_by_side() ? builder_.CreateAnd({is_inside(0), is_inside(1)}) : nullptr,
        [&] {
          const CodeCopy copy(builder_, importer_, *body.code, {});
          for (const auto [placeholder, value] : zip_equal(placeholders(*body.code), values)) {
            ir::replace(copy.twin(*placeholder), value);
          }
        });
    passes::run_pipeline(*part.code, cleanup_passes);
    for (const auto [column, parameter] : zip(part.columns, part.code->args())) {
      column.is_used = !parameter.use_empty();
    }
  }

  Align alignment_of(const Operand& operand) const {
    return module_->getDataLayout().getValueOrABITypeAlignment(operand.by_value, operand.type);
  }

  // Returns its place in the arguments.
  std::uint32_t add_parameter(llvm::Type* type, std::uint32_t bytes, Align alignment,
                              bool by_value) {
    AttrBuilder attributes(builder_.getContext());
    if (by_value) {
      attributes.addByValAttr(ArrayType::get(builder_.getInt8Ty(), bytes))
          .addAlignmentAttr(alignment);
    }
    parameter_types_.push_back(type);
    parameter_attributes_.push_back(std::move(attributes));
    const std::uint32_t place = alignTo(signature_.argument_bytes, alignment);
    signature_.parameters.push_back({.type = {.size = bytes}, .offset = place});
    signature_.argument_bytes = place + bytes;
    return place;
  }

  // The most aligned come first, which needs no padding.
  void lay_out(Part& part) {
    std::vector<Column*> used;
    for (Column& column : part.columns) {
      if (column.is_used) used.push_back(&column);
    }
    std::ranges::sort(used, {}, [&](const Column* column) {
      return std::pair(-int(Log2(alignment_of(operand(part, column->operand)))), column->operand);
    });
    Align row_alignment;
    for (Column* column : used) {
      const Operand& own = operand(part, column->operand);
      const Align alignment = alignment_of(own);
      column->is_in_table = !holds_in_all(part, [&](const Body& body, const Body& first) {
        return body.operands[column->operand] == first.operands[column->operand];
      });
      if (column->is_in_table) {
        column->place = alignTo(part.row_bytes, alignment);
        part.row_bytes = column->place + own.value.bytes.size();
        row_alignment = std::max(row_alignment, alignment);
      } else {
        column->parameter = parameter_types_.size();
        column->place =
            add_parameter(own.type, own.value.bytes.size(), alignment, own.by_value.has_value());
      }
    }
    if (part.row_bytes == 0) return;
    part.row_bytes = alignTo(part.row_bytes, row_alignment);
    part.table_parameter = parameter_types_.size();
    part.table_place =
        add_parameter(builder_.getPtrTy(), part.count * part.row_bytes, row_alignment, true);
  }

  Value* read_column(Function& kernel, const Part& part, const Column& column, Value* row) {
    const Operand& own = operand(part, column.operand);
    if (!column.is_used) return PoisonValue::get(own.type);
    if (!column.is_in_table) return kernel.getArg(column.parameter);
    Value* address = builder_.CreateInBoundsGEP(
        ArrayType::get(builder_.getInt8Ty(), part.row_bytes), kernel.getArg(part.table_parameter),
        {builder_.CreateZExt(row, builder_.getInt64Ty()), builder_.getInt64(column.place)});
    if (own.by_value) return address;
    LoadInst* value = builder_.CreateLoad(own.type, address);
    LLVMContext& context = kernel.getContext();
    value->setMetadata(widen::table_load_mark, MDNode::get(context, {}));
    if (facts_.aligned && own.type->isPointerTy()) {
      value->setMetadata(
          LLVMContext::MD_align,
          MDNode::get(context, ConstantAsMetadata::get(builder_.getInt64(base_alignment))));
    }
    return value;
  }

  // Runs the part that the block's layer belongs to.
  void emit_parts(Function& kernel, ArrayRef<Part> parts, Value* layer,
                  SmallVectorImpl<CallInst*>& calls) {
    const Part& part = parts.front();
    const auto run = [&]() -> Value* {
      // The clamp lets a back end read the table ahead of the test.
      Value* row = builder_.CreateBinaryIntrinsic(
          Intrinsic::umin, builder_.CreateSub(layer, builder_.getInt32(part.first)),
          builder_.getInt32(part.count - 1));
      calls.push_back(
          builder_.CreateCall(part.code, map_to_vector(part.columns, [&](const Column& column) {
                                return read_column(kernel, part, column, row);
                              })));
      return nullptr;
    };
    if (parts.size() == 1) {
      run();
      return;
    }
    ir::emit_if(builder_, builder_.CreateICmpULT(layer, builder_.getInt32(part.first + part.count)),
                run, [&] {
                  emit_parts(kernel, parts.drop_front(), layer, calls);
                  return nullptr;
                });
  }

  void emit_kernel(const std::string& symbol) {
    Function& kernel = start_function(builder_, *module_, parameter_types_);
    kernel.setName(symbol);
    kernel.setCallingConv(CallingConv::PTX_Kernel);
    kernel.addFnAttrs(
        AttrBuilder(kernel.getContext(), parts_.front().code->getAttributes().getFnAttrs()));
    for (const auto [index, attributes] : enumerate(parameter_attributes_))
      kernel.addParamAttrs(index, attributes);
    const bool flushes = kernel.getDenormalMode(APFloat::IEEEsingle()) != DenormalMode::getIEEE();
    module_->addModuleFlag(Module::Override, "nvvm-reflect-ftz", std::uint32_t{flushes});

    SmallVector<CallInst*> calls;
    Value* layer = builder_.getInt32(0);
    if (is_side_by_side()) layer = read_register(builder_, Register::block_index, 2);
    emit_parts(kernel, parts_, layer, calls);
    for (CallInst* call : calls) ir::inline_and_erase(*call);
    passes::adopt_source_lines(kernel, signature_.name);
  }

  protocol::PackedArguments pack_arguments(const Launch& launch) const {
    protocol::PackedArguments arguments{std::string(signature_.argument_bytes, '\0')};
    for (const Part& part : parts_) {
      for (const Column& column : make_filter_range(part.columns, std::mem_fn(&Column::is_used))) {
        for (unsigned row = 0; row < (column.is_in_table ? part.count : 1); ++row) {
          const std::uint32_t start =
              column.is_in_table ? part.table_place + row * part.row_bytes : 0;
          write(arguments, start + column.place,
                launch.bodies[part.first + row].operands[column.operand].value);
        }
      }
    }
    return arguments;
  }

  ArrayRef<const Launch*> launches_;
  protocol::Specialization facts_;
  ArrayRef<Body> model_;
  IRBuilder<> builder_;
  std::unique_ptr<Module> module_;
  Importer importer_;
  std::vector<Part> parts_;
  std::vector<llvm::Type*> parameter_types_;
  std::vector<AttrBuilder> parameter_attributes_;
  Signature signature_;
};

}  // namespace

BuiltKernel build_kernel(ArrayRef<const Launch*> launches, const protocol::Specialization& facts) {
  return KernelBuilder(launches, facts).build();
}

}  // namespace lanewise::fusion
