#include "fusion/emit/held_cells.h"

#include "fusion/model/building.h"

namespace lanewise::fusion {
namespace {

using namespace llvm;

bool overlaps(const auto& piece, std::int64_t origin, std::int64_t size) {
  return piece.origin < origin + size && origin < piece.origin + piece.size;
}

std::int64_t accessed_bytes(const Instruction& access) {
  return access.getDataLayout().getTypeStoreSize(getLoadStoreType(&access));
}

}  // namespace

HeldCells::HeldCells(Emission& emission, const Chain& chain, bool may_store_early)
    : emission_(emission), builder_(emission.builder), may_store_early_(may_store_early) {
  for (const Cell& cell : chain.cells) {
    for (const Cell::Use& use : cell.uses)
      places_[use.touch] = {unsigned(cells_.size()), use.origin};
    const Held& held = cells_.emplace_back(Held{&cell, new_bytes(cell), split(cell)});
    // A zero would have to be blended in wherever the store is conditional.
    if (held.pieces.size() == 1)
      store(held, held.bytes, UndefValue::get(held.pieces[0].type), held.pieces[0].origin);
  }
}

bool HeldCells::stores_early(const Touch& touch) const {
  const auto found = places_.find(&touch);
  const auto writes = [](const Cell::Use& use) { return use.touch->writes; };
  return may_store_early_ && found != places_.end() &&
         count_if(cells_[found->second.cell].cell->uses, writes) == 1;
}

std::vector<HeldCells::Piece> HeldCells::split(const Cell& cell) {
  std::set<std::int64_t> cuts;
  std::map<std::pair<std::int64_t, std::int64_t>, llvm::Type*> stored_types;
  for (const auto& [touch, origin, when] : cell.uses) {
    const std::int64_t size = touch->site->access->size;
    cuts.insert({origin, origin + size});
    if (touch->writes) stored_types[{origin, size}] = getLoadStoreType(&touch->instruction());
  }
  const auto new_flag = [&] {
    Value* flag = ir::emit_variable(builder_, builder_.getInt1Ty());
    builder_.CreateStore(builder_.getFalse(), flag);
    return flag;
  };
  std::vector<Piece> pieces;
  for (std::int64_t origin = *cuts.begin(); origin < *cuts.rbegin(); origin += pieces.back().size) {
    std::int64_t size = *cuts.upper_bound(origin) - origin;
    llvm::Type* type = stored_types[{origin, size}];
    if (!type) {
      size = std::bit_floor(std::min<std::uint64_t>(size, 8));
      type = builder_.getIntNTy(8 * size);
    }
    pieces.push_back({origin, size, type, new_flag(), new_flag()});
  }
  return pieces;
}

AllocaInst* HeldCells::new_bytes(const Cell& cell) {
  AllocaInst* bytes =
      ir::emit_variable(builder_, ArrayType::get(builder_.getInt8Ty(), cell.stripe.width()));
  // Or a loop around it would seem to carry the bytes from one element to the next.
  builder_.CreateMemSet(bytes, builder_.getInt8(0), cell.stripe.width(), Align());
  return bytes;
}

Value* HeldCells::at(const Held& held, Value* bytes, std::int64_t origin) {
  return builder_.CreatePtrAdd(bytes, builder_.getInt64(origin - held.cell->stripe.begin));
}

Value* HeldCells::load(const Held& held, Value* bytes, llvm::Type* type, std::int64_t origin) {
  return builder_.CreateAlignedLoad(type, at(held, bytes, origin), Align());
}

void HeldCells::store(const Held& held, Value* bytes, Value* value, std::int64_t origin) {
  builder_.CreateAlignedStore(value, at(held, bytes, origin), Align());
}

void HeldCells::serve_load(const Touch& touch, Instruction& load) {
  const auto found = places_.find(&touch);
  if (found == places_.end()) return;
  const auto [cell, origin] = found->second;
  serve(load, cell, origin, touch.is_forwarded && touch.cell == cells_[cell].cell);
}

void HeldCells::serve(Instruction& access, unsigned cell, std::int64_t origin, bool is_sure) {
  const Held& held = cells_[cell];
  builder_.SetInsertPoint(&access);
  llvm::Type* type = access.getType();
  if (is_sure) return access.replaceAllUsesWith(load(held, held.bytes, type, origin));

  const auto uses = to_vector(make_pointer_range(access.uses()));
  const auto pieces = make_filter_range(
      held.pieces,
      [&, size = accessed_bytes(access)](auto& piece) { return overlaps(piece, origin, size); });
  const auto is_held = [&](const Piece& piece) {
    return builder_.CreateLoad(builder_.getInt1Ty(), piece.is_held);
  };
  Value* are_all_held = builder_.getTrue();
  for (const Piece& piece : pieces) are_all_held = builder_.CreateAnd(is_held(piece), are_all_held);
  Value* merged = new_bytes(*held.cell);
  builder_.SetInsertPoint(access.getNextNode());
  emit_when(builder_, builder_.CreateNot(are_all_held), [&] {
    access.moveBefore(builder_.GetInsertPoint());
    store(held, merged, &access, origin);
  });
  for (const Piece& piece : pieces) {
    Value* own = load(held, held.bytes, piece.type, piece.origin);
    Value* loaded = load(held, merged, piece.type, piece.origin);
    store(held, merged, builder_.CreateSelect(is_held(piece), own, loaded), piece.origin);
  }
  Value* result = load(held, merged, type, origin);
  for (Use* use : uses) use->set(result);
}

bool HeldCells::take_store(const Touch& touch, Instruction& access, bool defers) {
  const auto found = places_.find(&touch);
  if (found == places_.end()) return false;
  const auto [cell, origin] = found->second;
  Held& held = cells_[cell];
  builder_.SetInsertPoint(&access);
  store(held, held.bytes, cast<StoreInst>(access).getValueOperand(), origin);
  for (Piece& piece : held.pieces) {
    if (!overlaps(piece, origin, accessed_bytes(access))) continue;
    builder_.CreateStore(builder_.getTrue(), piece.is_held);
    if (!defers || touch.is_dead) continue;
    builder_.CreateStore(builder_.getTrue(), piece.is_dirty);
    const Align alignment = commonAlignment(getLoadStoreAlignment(&access), piece.origin - origin);
    piece.alignment = std::min(piece.alignment.value_or(alignment), alignment);
  }
  return true;
}

Value* HeldCells::address_of(const Cell& cell, Value* element) {
  const Stripe& stripe = cell.stripe;
  const std::optional<unsigned> staging = cell.uses.front().touch->staging;
  if (!staging)
    return emission_.address({cell.range.allocation, stripe.begin}, stripe.stride, element);
  Value* step = builder_.CreateMul(builder_.CreateSExt(element, builder_.getInt64Ty()),
                                   builder_.getInt64(stripe.stride));
  return emission_.staged_address(*staging,
                                  builder_.CreateAdd(step, emission_.integer(step, stripe.begin)));
}

void HeldCells::write_back(Value* element) {
  for (const Held& held : cells_) {
    const Cell& cell = *held.cell;
    for (const Piece& piece : held.pieces) {
      if (!piece.alignment) continue;
      emit_when(builder_, builder_.CreateLoad(builder_.getInt1Ty(), piece.is_dirty), [&] {
        builder_.CreateAlignedStore(load(held, held.bytes, piece.type, piece.origin),
                                    at(held, address_of(cell, element), piece.origin),
                                    piece.alignment);
      });
    }
  }
}

}  // namespace lanewise::fusion
