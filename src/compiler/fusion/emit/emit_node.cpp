#include "fusion/emit/emit_node.h"

#include "analysis/texture_calls.h"
#include "fusion/emit/held_cells.h"
#include "fusion/emit/simplify_copy.h"
#include "fusion/model/attach.h"
#include "fusion/model/building.h"

namespace lanewise::fusion {
namespace {

using namespace llvm;

void emit_maps(Emission& emission, const Chain& chain, const Element& element, HeldCells& cells);

std::vector<Value*> arguments_of(Emission& emission, const Node& node, ArrayRef<Value*> registers) {
  std::vector<Value*> arguments;
  arguments.reserve(node.code->function().arg_size());
  for (unsigned index = 0; index < node.summary().input_count(); ++index) {
    arguments.push_back(emission.operands.input(node, index));
  }
  append_range(arguments, registers);
  return arguments;
}

// One copy of a node's code, and the edits that fusion makes to it.
class NodeCode {
 public:
  NodeCode(Emission& emission, const Node& node, ArrayRef<Value*> registers)
      : emission_(emission),
        builder_(emission.builder),
        node_(node),
        forms_(node.analysis->forms),
        copy_(builder_, emission.importer, node.code->function(),
              arguments_of(emission, node, registers)),
        end_(*builder_.GetInsertPoint()) {}
  NodeCode(const NodeCode&) = delete;
  ~NodeCode() { builder_.SetInsertPoint(&end_); }

  void make_map(const PlacedElement& placed, HeldCells& cells) {
    const analysis::ElementSpace& space = *node_.space;
    element_ = placed.number;
    add_knowledge(forms_, copy_, space.facts);
    replace_indices(placed);
    for (const Loop* loop : node_.summary().loops.getLoopsInPreorder()) {
      if (is_contained(space.loops, loop)) {
        open_loop(builder_, forms_, copy_, *loop,
                  placed.subindex(builder_, forms_.counter(loop).atom));
      } else {
        count_trips(emission_, forms_, copy_, *loop);
      }
    }
    redirect_accesses();
    recompute_loads();
    for (const Touch& touch : own_touches()) {
      if (!touch.writes) {
        cells.serve_load(touch, twin(touch));
        continue;
      }
      const bool defers = !cells.stores_early(touch);
      if ((cells.take_store(touch, twin(touch), defers) && defers) || touch.is_dead)
        twin(touch).eraseFromParent();
    }
  }

  void make_host(ArrayRef<Attachment> attachments) {
    add_knowledge(forms_, copy_, {});
    for (const Loop* loop : node_.summary().loops.getLoopsInPreorder()) {
      count_trips(emission_, forms_, copy_, *loop);
    }
    redirect_accesses();
    // Each chain gets its place before any load moves into a branch.
    std::deque<HeldCells> cells;
    for (const Attachment& attachment : attachments) {
      builder_.SetInsertPoint(
          &*copy_.twin(*attachment.anchor()->site->block()).getFirstInsertionPt());
      attach(attachment, cells.emplace_back(emission_, attachment.chain));
    }
    recompute_loads();
    for (const Touch& touch : own_touches()) {
      for (HeldCells& each : cells) {
        if (touch.writes) {
          each.take_store(touch, twin(touch), /*defers=*/false);
        } else {
          each.serve_load(touch, twin(touch));
        }
      }
      if (touch.is_dead) twin(touch).eraseFromParent();
    }
  }

 private:
  ArrayRef<Touch> own_touches() const {
    return ArrayRef(node_.touches).take_while([](const Touch& touch) { return touch.site; });
  }
  Instruction& twin(const Touch& touch) const { return copy_.twin(touch.instruction()); }

  void replace_indices(const PlacedElement& placed) {
    builder_.SetInsertPoint(&copy_.twin(node_.code->function().getEntryBlock()).front());
    for (const auto& [instruction, index] : node_.space->indices) {
      Value* value = builder_.CreateSExtOrTrunc(
          index.axis ? placed.coordinates[*index.axis] : placed.number, instruction->getType());
      const bool never_wraps =
          isIntN(value->getType()->getIntegerBitWidth(), node_.space->end + std::abs(index.offset));
      if (index.offset != 0) {
        value = builder_.CreateAdd(value, emission_.integer(value, index.offset), "", false,
                                   never_wraps);
      }
      copy_.twin(*instruction).replaceAllUsesWith(value);
    }
  }

  bool has_numbered_address(const Touch& touch) const {
    return element_ && touch.by_element && touch.by_element->is_exactly(touch.site->access->size);
  }

  // Whether a load's bytes stay unchanged, although its pointer is not only read.
  bool reads_beside_writes(const Touch& touch) const {
    const auto is_near = [&](const ByteRange& range) {
      return range.allocation == touch.range.allocation;
    };
    const auto overlaps = [&](const ByteRange& range) { return range.overlaps(touch.range); };
    return touch.is_plain() && touch.reads_memory() && touch.site->access->has_one_base &&
           any_of(emission_.written, is_near) && none_of(emission_.written, overlaps);
  }

  // In the code itself, since launches that run side by side take their handles from a table.
  void state_format(const Touch& touch) const {
    if (touch.site->access->inputs.size() != 1) return;
    analysis::TextureCall::of(twin(touch))
        ->set_format(node_.argument(touch.input).textures.at(0).format);
  }

  void redirect_accesses() {
    for (const Touch& touch : own_touches()) {
      if (touch.is_through_texture) state_format(touch);
      if (reads_beside_writes(touch)) {
        twin(touch).setMetadata(LLVMContext::MD_invariant_load,
                                MDNode::get(builder_.getContext(), {}));
      }
      if (!touch.staging && !has_numbered_address(touch)) continue;
      builder_.SetInsertPoint(&twin(touch));
      Use& pointer = twin(touch).getOperandUse(touch.site->access->pointer_operand);
      Value* address = touch.staging
                           ? emission_.staged_address(*touch.staging, element_at(touch, 0, 1))
                           : numbered_address(touch);
      pointer.set(builder_.CreateAddrSpaceCast(address, pointer->getType()));
    }
  }

  Value* numbered_address(const Touch& touch) {
    // Fields of one element share the arithmetic on its number.
    const Stripe& stripe = *touch.by_element;
    const protocol::Address base = *node_.addresses[touch.input];
    Value* address = emission_.address(base, stripe.stride, element_);
    if (stripe.begin != base.offset) {
      address = builder_.CreatePtrAdd(
          address, emission_.operands.integer(builder_.getInt64Ty(), stripe.begin - base.offset));
    }
    return address;
  }

  // The n for which an access goes to origin + n * stride in its allocation.
  Value* element_at(const Touch& touch, std::int64_t origin, std::int64_t stride) {
    SmallVector<std::pair<Value*, std::int64_t>, 4> terms;
    std::int64_t rest = -origin;
    if (has_numbered_address(touch)) {
      terms.emplace_back(element_, touch.by_element->stride);
      rest += touch.by_element->begin;
    } else {
      rest += node_.addresses[touch.input]->offset + split_offset(touch, terms);
    }
    const bool divides =
        rest % stride == 0 && all_of(terms, [&](auto& term) { return term.second % stride == 0; });
    const std::int64_t unit = divides ? stride : 1;
    Value* sum = emission_.operands.integer(builder_.getInt64Ty(), rest / unit);
    for (const auto& [index, scale] : terms) {
      Value* wide = builder_.CreateSExtOrTrunc(index, sum->getType());
      sum = builder_.CreateAdd(builder_.CreateMul(wide, builder_.getInt64(scale / unit)), sum);
    }
    return divides ? sum : builder_.CreateExactSDiv(sum, builder_.getInt64(stride));
  }

  // An access's offset from its base, as scaled indices plus the constant that is returned.
  std::int64_t split_offset(const Touch& touch,
                            SmallVectorImpl<std::pair<Value*, std::int64_t>>& terms) {
    SmallMapVector<Value*, APInt, 4> indices;
    APInt constant(64, 0);
    const Value* pointer = touch.site->access->pointer();
    for (; isa<GEPOperator, AddrSpaceCastInst>(pointer);
         pointer = cast<User>(pointer)->getOperand(0)) {
      if (const auto* step = dyn_cast<GEPOperator>(pointer)) {
        step->collectOffset(node_.code->module->getDataLayout(), 64, indices, constant);
      }
    }
    for (const auto& [index, scale] : indices)
      terms.emplace_back(copy_[index], scale.getSExtValue());
    if (!isa<Argument>(pointer)) {
      Value* own = builder_.CreateAddrSpaceCast(copy_[pointer], builder_.getPtrTy());
      terms.emplace_back(builder_.CreatePtrDiff(builder_.getInt8Ty(), own,
                                                emission_.operands.input(node_, touch.input)),
                         1);
    }
    return constant.getSExtValue();
  }

  void recompute_loads() {
    for (const auto& [producer, loads, within] : node_.recomputations) {
      const Touch& first = node_.touches[loads.front().touch];
      builder_.SetInsertPoint(&twin(first));
      const std::int64_t stride = producer->cells[loads.front().cell].stripe.stride;
      const Element element{.number = element_at(first, loads.front().origin, stride),
                            .range = within ? analysis::Interval{within->begin, within->end - 1}
                                            : analysis::Interval::of_type(64, /*is_signed=*/true),
                            .within = within};
      HeldCells cells(emission_, *producer);
      emit_maps(emission_, *producer, element, cells);
      for (const auto& [touch, cell, origin] : loads) {
        cells.serve(twin(node_.touches[touch]), cell, origin, /*is_sure=*/within != nullptr);
      }
    }
  }

  void attach(const Attachment& attachment, HeldCells& cells) {
    const Touch& anchor = *attachment.anchor();
    const Touch* last = &anchor;
    for (const auto& [own, other] : find_conflicts(attachment.host, attachment.chain.nodes)) {
      if (own->site->block() == anchor.site->block()) last = std::max(last, own);
    }
    builder_.SetInsertPoint(attachment.is_before ? &twin(anchor) : twin(*last).getNextNode());
    const analysis::Cover& cover = *anchor.site->cover;
    const analysis::Elements& space = attachment.reached.elements;
    const std::int64_t origin =
        node_.addresses[anchor.input]->offset + cover.origin - space.begin * cover.stride;
    const Element element{element_at(anchor, origin, cover.stride), {space.begin, space.end - 1}};
    emit_maps(emission_, attachment.chain, element, cells);
    cells.write_back(element.number);
  }

  Emission& emission_;
  IRBuilder<>& builder_;
  const Node& node_;
  const analysis::LaunchForms& forms_;
  CodeCopy copy_;
  Instruction& end_;
  Value* element_ = nullptr;  // if the node runs as a map
};

void emit_maps(Emission& emission, const Chain& chain, const Element& element, HeldCells& cells) {
  for (const Node* node : chain.nodes) {
    place_element(emission, *node, element, [&](const PlacedElement& placed) {
      NodeCode(emission, *node, placed.registers).make_map(placed, cells);
    });
  }
}

}  // namespace

void emit_chain(Emission& emission, const Chain& chain, const Element& element) {
  Element own = element;
  const std::int64_t pitch = std::max<std::int64_t>(element.pitch, 1);
  const std::int64_t rows = ceil_div(chain.elements(), pitch);
  own.range.high = rows * pitch - 1;
  Value* row = element.pitch > 0 ? element.row : element.number;
  Value* is_own = emission.builder.CreateICmpSLT(row, emission.integer(row, rows));
  emit_when(emission.builder, is_own, [&] {
    HeldCells cells(emission, chain, emission.stores_early);
    emit_maps(emission, chain, own, cells);
    cells.write_back(element.number);
  });
}

void emit_host(Emission& emission, const Stage& stage, ArrayRef<Value*> registers) {
  NodeCode(emission, *stage.host, registers).make_host(stage.attachments);
}

}  // namespace lanewise::fusion
