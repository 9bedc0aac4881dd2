#include "fusion/emit/emit_group.h"

#include "fusion/emit/emit_node.h"
#include "fusion/model/building.h"

namespace lanewise::fusion {
namespace {

using namespace llvm;
using analysis::Register;

constexpr std::int64_t max_grid_rows = 65535;
constexpr std::int64_t min_plane_width = 16;
constexpr double min_tiled_operations = 200;

// How a map's elements are dealt out: along a line, or in rows if that spares dividing their
// numbers.
struct MapShape {
  Dim3 grid, block;
  std::int64_t pitch = 0;
};

MapShape shape_map(const Chain& chain, const Machine& machine) {
  const std::int64_t elements = chain.elements();
  for (const Node* node : chain.nodes) {
    const analysis::ElementSpace& space = *node->space;
    if (!space.needs_coordinates() || space.axes.size() < 2) continue;
    const std::int64_t pitch = space.axes[1].pitch;
    Dim3 block = machine.plane_block;
    while (block.x >= 2 * pitch) block = {block.x / 2, block.y * 2};
    // The CPU's back end gives the ends of a block's rows code of their own.
    if (machine.is_cpu && pitch < block.x)
      block.x = std::min<std::int64_t>(block.x, alignTo(pitch, pitch > 256 ? 64 : 32));
    // A long loop, as in a matrix product, shares data within the tile that its author chose.
    const Dim3& own = node->launch.block;
    const bool is_heavy = !node->summary().loops.empty() &&
                          node->operations > min_tiled_operations * (space.end - space.begin);
    if (is_heavy && own.y > 1 && own.z == 1 && own.x >= min_plane_width) block = own;
    const Dim3 grid(ceil_div(pitch, block.x), ceil_div(ceil_div(elements, pitch), block.y));
    if (pitch >= min_plane_width && isInt<31>(pitch) && grid.y <= max_grid_rows)
      return {grid, block, pitch};
  }
  return {ceil_div(elements, machine.line_block.x), machine.line_block};
}

class Emitter {
 public:
  Emitter(Emission& emission, const Body& body)
      : emission_(emission), builder_(emission.builder), body_(body) {
    const std::array grid = to_array(body.grid);
    const std::array block = to_array(body.block);
    // Side by side, a grid's depth numbers its members, so an index that can only be 0 is not read.
    for (const auto& [which, extents] :
         {std::pair(Register::thread_index, block), {Register::block_index, grid}}) {
      for (const unsigned axis : {0, 1, 2}) {
        registers_.push_back(axis == 0 || extents[axis] > 1
                                 ? read_register(builder_, which, axis)
                                 : static_cast<Value*>(builder_.getInt32(0)));
      }
    }
    for (const std::int64_t extent : block) registers_.push_back(builder_.getInt32(extent));
    for (const std::int64_t extent : grid) {
      registers_.push_back(emission.operands.integer(builder_.getInt32Ty(), extent));
    }
  }

  void emit_map(const Chain& chain, std::int64_t pitch, bool runs_backwards) {
    choose_index_type(std::max(body_.grid.x * body_.block.x, pitch) * body_.grid.y * body_.block.y);
    const auto position = [&](unsigned axis) {
      Value* block = index(Register::block_index, axis);
      if (runs_backwards && axis == (pitch == 0 ? 0 : 1)) {
        Value* last = emission_.integer(block, to_array(body_.grid)[axis] - 1);
        block = builder_.CreateSub(last, block, "", true, true);
      }
      return multiply_add(block, index(Register::block_size, axis),
                          index(Register::thread_index, axis));
    };
    Value* column = position(0);
    if (pitch == 0) return emit_chain(emission_, chain, {column});
    Value* row = position(1);
    Value* width = emission_.integer(column, pitch);
    emit_when(builder_, builder_.CreateICmpSLT(column, width), [&] {
      emit_chain(emission_, chain, {multiply_add(row, width, column), {}, pitch, row, column});
    });
  }

  void emit_stages(const Group& group) {
    for (const Stripe& stripe : group.staged) add_staging(stripe);
    const ArrayRef<Stage> stages = group.stages;
    for (const Stage& stage : stages) {
      if (&stage != stages.begin()) {
        builder_.CreateIntrinsic(Intrinsic::nvvm_barrier_cta_sync_aligned_all,
                                 {builder_.getInt32(0)});
      }
      stage.host ? emit_host(emission_, stage, registers_) : emit_window(stage.chain, stage.window);
    }
  }

 private:
  void add_staging(const Stripe& stripe) {
    // Equal groups must name the same array to count as equal.
    Module& module = *builder_.GetInsertBlock()->getModule();
    const std::string name = fmt::format("staged_{}_{}", emission_.stagings.size(), stripe.width());
    GlobalVariable* array = module.getNamedGlobal(name);
    if (!array) {
      auto* type = ArrayType::get(builder_.getInt8Ty(), stripe.width());
      array = new GlobalVariable(module, type, false, GlobalValue::InternalLinkage,
                                 UndefValue::get(type), name, nullptr, GlobalValue::NotThreadLocal,
                                 NVPTXAS::ADDRESS_SPACE_SHARED);
      array->setAlignment(Align(base_alignment));
    }
    index_type_ = builder_.getInt64Ty();
    Value* step = builder_.CreateMul(linear_index(Register::block_index, Register::grid_size),
                                     emission_.operands.integer(index_type_, stripe.stride));
    emission_.stagings.push_back({builder_.CreateAddrSpaceCast(array, builder_.getPtrTy()),
                                  builder_.CreateAdd(step, emission_.integer(step, stripe.begin))});
  }

  void emit_window(const Chain& chain, std::int64_t window) {
    const std::int64_t threads = body_.block.volume();
    choose_index_type(body_.grid.volume() * window + threads);
    Value* size = emission_.operands.integer(index_type_, window);
    Value* block = linear_index(Register::block_index, Register::grid_size);
    Value* thread = linear_index(Register::thread_index, Register::block_size);
    const auto run = [&](Value* place) {
      emit_when(builder_, window % threads == 0 ? nullptr : builder_.CreateICmpSLT(place, size),
                [&] { emit_chain(emission_, chain, {multiply_add(block, size, place)}); });
    };
    if (window <= threads) return run(thread);
    ir::emit_loop(builder_, ConstantInt::get(index_type_, 0), size, threads,
                  [&](Value* first) { run(builder_.CreateNSWAdd(first, thread)); });
  }

  void choose_index_type(std::int64_t end) {
    index_type_ = builder_.getIntNTy(isInt<32>(end) ? 32 : 64);
  }

  Value* index(Register which, unsigned axis) {
    return builder_.CreateZExt(registers_[3 * static_cast<unsigned>(which) + axis], index_type_);
  }

  Value* linear_index(Register which, Register extents) {
    Value* plane = multiply_add(index(which, 2), index(extents, 1), index(which, 1));
    return multiply_add(plane, index(extents, 0), index(which, 0));
  }

  Value* multiply_add(Value* a, Value* b, Value* c) {
    return builder_.CreateAdd(builder_.CreateMul(a, b, "", true, true), c, "", true, true);
  }

  Emission& emission_;
  IRBuilder<>& builder_;
  const Body& body_;
  SmallVector<Value*, analysis::register_count> registers_;
  IntegerType* index_type_ = nullptr;
};

void inherit_attributes(Function& function, const Group& group) {
  const auto inherit = [&](const Node& node, StringRef name) {
    const Attribute attribute = node.code->function().getFnAttribute(name);
    if (attribute.isValid()) function.addFnAttr(attribute);
  };
  for (const Node* node : with_producers(nodes_of(group))) inherit(*node, "denormal-fp-math-f32");
  if (group.stages.size() > 1 || !group.stages.front().host) return;
  for (const StringRef name : {"nvvm.maxntid", "nvvm.minctasm", "nvvm.maxnreg"}) {
    inherit(*group.stages.front().host, name);
  }
}

}  // namespace

GroupEmitter::GroupEmitter(LLVMContext& context, const Machine& machine)
    : machine_(machine), module_(new_module(context)), importer_(*module_) {}

Body GroupEmitter::emit(const Group& group) {
  const MapShape shape =
      group.is_map() ? shape_map(group.chain(), machine_) : MapShape{group.grid, group.block};
  Body body{.grid = shape.grid,
            .block = shape.block,
            .pitch = shape.pitch,
            .static_shared_bytes = static_shared_bytes(group),
            .dynamic_shared_bytes = dynamic_shared_bytes(group),
            .is_long = machine_.is_long(group)};
  std::vector<Node*> nodes = with_producers(nodes_of(group));
  std::ranges::sort(nodes, {}, &Node::index);
  for (const Node* node : nodes) body.names.push_back(node->code->name);

  IRBuilder<> builder(module_->getContext());
  Function& function = start_function(builder, *module_, {});
  // The assembler would save registers for blocks that never come, and keep few loads in flight.
  if (const auto blocks = machine_.sparse_blocks(group))
    function.addFnAttr("nvvm.minctasm", std::to_string(*blocks));
  inherit_attributes(function, group);
  builder.SetInsertPoint(
      function.front().splitBasicBlock(builder.GetInsertPoint())->getTerminator());
  Emission emission{builder, importer_, Operands(function), group.footprint.writes,
                    /*stores_early=*/machine_.is_cpu};
  Emitter emitter(emission, body);
  group.is_map() ? emitter.emit_map(group.chain(), shape.pitch, group.runs_backwards)
                 : emitter.emit_stages(group);
  body.operands = emission.operands.take();
  body.code = keep_once(function, body);
  return body;
}

const Function* GroupEmitter::keep_once(Function& function, const Body& body) {
  Interface interface{to_array(body.block), {}};
  for (const Operand& operand : body.operands) {
    interface.second.emplace_back(operand.by_value ? nullptr : operand.type,
                                  operand.value.bytes.size());
  }
  auto& functions = distinct_.try_emplace(std::move(interface), CodeOrder{&numbers_}).first->second;
  const auto [kept, is_new] = functions.insert(&function);
  if (!is_new) function.eraseFromParent();
  return *kept;
}

}  // namespace lanewise::fusion
