// Loads, stores, atomics, fences and copies. Hints that only concern speed are dropped.

#include "abi/check.h"
#include "cpu/ptx/operation.h"
#include "ir/control_edits.h"
#include "passes/async_copies.h"

namespace lanewise::cpu::ptx {
namespace {

using namespace llvm;

void drop_cache_hints(Operation& op) {
  const auto is_hint = [](StringRef name) {
    return name.starts_with("L1") || name.starts_with("L2") ||
           is_contained({"ca", "cs", "lu", "nc", "wb", "wt"}, name);
  };
  while (!op.take_if(is_hint).empty()) continue;
}

Value* take_address(Operation& op, unsigned index) {
  op.take_one_of({"global", "const", "local"});
  return read_address(op, index, take_shared_space(op));
}

SyncScope::ID take_scope(Operation& op) {
  const bool in_block = op.take_one_of({"cta", "gpu", "gl", "sys"}) == "cta";
  return in_block ? SyncScope::SingleThread : SyncScope::System;
}

AtomicOrdering take_ordering(Operation& op, std::initializer_list<StringRef> allowed) {
  return StringSwitch<AtomicOrdering>(op.take_one_of(allowed))
      .Case("relaxed", AtomicOrdering::Monotonic)
      .Case("acquire", AtomicOrdering::Acquire)
      .Case("release", AtomicOrdering::Release)
      .Case("acq_rel", AtomicOrdering::AcquireRelease)
      .Case("sc", AtomicOrdering::SequentiallyConsistent)
      .Default(AtomicOrdering::NotAtomic);
}

// A GPU moves up to 16 bytes at once, and CUB's scans rely on that to pass a flag with its value.
void move_whole(Operation& op, bool loads, const DataType& type, Value* address,
                AtomicOrdering ordering, SyncScope::ID scope) {
  IRBuilderBase& builder = op.builder;
  const ArrayRef<Operand> parts = op.parts(loads ? 0 : 1);
  Type* element = builder.getIntNTy(type.bits());
  Type* word = builder.getIntNTy(type.bits() * parts.size());
  const Align alignment(type.bits() * parts.size() / 8);
  if (loads) {
    LoadInst* whole = builder.CreateAlignedLoad(word, address, alignment, true);
    whole->setAtomic(ordering, scope);
    for (auto [index, part] : enumerate(parts)) {
      op.write(part, builder.CreateTrunc(builder.CreateLShr(whole, index * type.bits()), element),
               type.is_signed);
    }
    return;
  }
  Value* whole = Constant::getNullValue(word);
  for (auto [index, part] : enumerate(parts)) {
    Value* bits = builder.CreateBitCast(op.read(part, type.type), element);
    whole = builder.CreateOr(
        whole, builder.CreateShl(builder.CreateZExt(bits, word), index * type.bits()));
  }
  builder.CreateAlignedStore(whole, address, alignment, true)->setAtomic(ordering, scope);
}

// As with __ldcg, a load that bypasses the first cache sees other blocks' stores.
void lower_load_or_store(Operation& op) {
  IRBuilderBase& builder = op.builder;
  const bool loads = op.opcode != "st";
  const DataType type = op.take_type();
  op.require(type.bits() >= 8);
  const bool bypasses_cache = !op.take_one_of({"cg", "cv"}).empty();
  const bool says_volatile = op.take("volatile");
  const bool is_volatile = says_volatile || (loads && bypasses_cache);
  const auto ordering = take_ordering(op, {"weak", "relaxed", loads ? "acquire" : "release"});
  const auto scope = take_scope(op);
  op.take_one_of({"v2", "v4", "v8"});
  drop_cache_hints(op);
  Value* start = take_address(op, loads ? 1 : 0);
  const ArrayRef<Operand> parts = op.parts(loads ? 0 : 1);
  const bool is_ordered = ordering != AtomicOrdering::NotAtomic;
  if ((is_ordered || says_volatile) && parts.size() > 1 && parts.size() * type.bits() <= 128) {
    return move_whole(op, loads, type, start, is_ordered ? ordering : AtomicOrdering::Monotonic,
                      scope);
  }
  for (auto [index, part] : enumerate(parts)) {
    Value* address = builder.CreateConstGEP1_32(type.type, start, index);
    if (loads) {
      LoadInst* load = builder.CreateLoad(type.type, address, is_volatile);
      load->setAtomic(ordering, scope);
      op.write(part, load, type.is_signed);
    } else {
      builder.CreateStore(op.read(part, type.type), address, is_volatile)
          ->setAtomic(ordering, scope);
    }
  }
}

AtomicRMWInst::BinOp take_update(Operation& op, const DataType& type) {
  using enum AtomicRMWInst::BinOp;
  if (op.take("add")) return type.is_float() ? FAdd : Add;
  op.require(!type.is_float());
  return StringSwitch<AtomicRMWInst::BinOp>(
             op.take_required({"and", "or", "xor", "min", "max", "inc", "dec", "exch"}))
      .Case("and", And)
      .Case("or", Or)
      .Case("xor", Xor)
      .Case("min", type.is_signed ? Min : UMin)
      .Case("max", type.is_signed ? Max : UMax)
      .Case("inc", UIncWrap)
      .Case("dec", UDecWrap)
      .Default(Xchg);
}

void lower_atomic(Operation& op) {
  IRBuilderBase& builder = op.builder;
  const unsigned first = op.opcode == "atom" ? 1 : 0;
  const DataType type = op.take_type();
  op.require(type.bits() >= 16);
  auto ordering = take_ordering(op, {"relaxed", "acquire", "release", "acq_rel"});
  if (ordering == AtomicOrdering::NotAtomic) ordering = AtomicOrdering::Monotonic;
  const auto scope = take_scope(op);
  op.take("noftz");
  drop_cache_hints(op);
  Value* address = take_address(op, first);
  Value* value = op.read(first + 1, type.type);
  Value* old = nullptr;
  if (!type.is_float() && op.take("cas")) {
    Value* outcome = builder.CreateAtomicCmpXchg(
        address, value, op.read(first + 2, type.type), {}, ordering,
        AtomicCmpXchgInst::getStrongestFailureOrdering(ordering), scope);
    old = builder.CreateExtractValue(outcome, 0);
  } else {
    old = builder.CreateAtomicRMW(take_update(op, type), address, value, {}, ordering, scope);
  }
  if (first == 1) op.set_result(old);
}

void lower_fence(Operation& op) {
  auto ordering = take_ordering(op, {"sc", "acq_rel", "acquire", "release"});
  if (ordering == AtomicOrdering::NotAtomic) {
    ordering = op.opcode == "membar" ? AtomicOrdering::SequentiallyConsistent
                                     : AtomicOrdering::AcquireRelease;
  }
  op.builder.CreateFence(ordering, take_scope(op));
}

// The copy is made at once, so there is nothing to wait for.
void lower_async_copy(Operation& op) {
  IRBuilderBase& builder = op.builder;
  op.require(op.take("async"));
  if (op.take("commit_group")) return passes::mark_wait_for_copies(builder, abi::commit_copies);
  if (op.take("wait_group")) return passes::mark_wait_for_copies(builder, op.constant(0));
  if (op.take("wait_all")) return passes::mark_wait_for_copies(builder, abi::all_copies);
  if (op.take("mbarrier")) {
    passes::mark_wait_for_copies(builder, abi::all_copies);
    return lower_arrival_of_copies(op);
  }
  op.take_required({"ca", "cg"});
  op.require(take_shared_space(op) && op.take("global"));
  const bool has_source_size = op.has_operand(op.take("L2::cache_hint") ? 4 : 3);
  drop_cache_hints(op);
  const std::uint64_t size = op.constant(2);
  op.require(size == 4 || size == 8 || size == 16);
  Value* to = read_address(op, 0, true);
  Value* from = read_address(op, 1, false);
  const auto copy_all = [&]() -> Value* {
    passes::mark_as_asynchronous(builder.CreateMemCpy(to, Align(size), from, Align(size), size));
    return nullptr;
  };
  if (!has_source_size) return void(copy_all());

  // The rest becomes zeros. In place of the size, a predicate can say to read nothing.
  Value* bytes = op.word(3);
  const StringRef name = op.operand(3).name;
  if (!name.empty() && op.registers.read(name)->getType()->isIntegerTy(1)) {
    bytes = builder.CreateSelect(op.predicate(3), builder.getInt32(0), builder.getInt32(size));
  }
  ir::emit_if(builder, builder.CreateICmpUGE(bytes, builder.getInt32(size)), copy_all, [&] {
    passes::mark_as_asynchronous(builder.CreateMemSet(to, builder.getInt8(0), size, Align(size)));
    passes::mark_as_asynchronous(builder.CreateMemCpy(to, Align(1), from, Align(1), bytes));
    return nullptr;
  });
}

// Every space is part of the generic one, but a shared address may have been cut to 32 bits.
void lower_address_conversion(Operation& op) {
  op.require(op.take("u64"));
  if (!op.take("to")) {
    return op.set_result(op.builder.CreatePtrToInt(take_address(op, 1), op.builder.getInt64Ty()));
  }
  op.take_required({"global", "shared", "shared::cta", "const", "local"});
  op.set_result(op.read(1, op.builder.getInt64Ty()));
}

}  // namespace

bool take_shared_space(Operation& op) { return !op.take_one_of({"shared", "shared::cta"}).empty(); }

Value* read_address(Operation& op, unsigned index, bool is_shared) {
  IRBuilderBase& builder = op.builder;
  const Operand& operand = op.operand(index);
  op.require(!operand.name.empty());
  Value* base =
      builder.CreateIntToPtr(op.registers.read(operand.name),
                             builder.getPtrTy(is_shared ? NVPTXAS::ADDRESS_SPACE_SHARED : 0));
  return builder.CreatePtrAdd(builder.CreateAddrSpaceCast(base, builder.getPtrTy()),
                              builder.getInt64(operand.number));
}

bool lower_memory(Operation& op) {
  const StringRef name = op.opcode;
  if (name == "ld" || name == "ldu" || name == "st") {
    lower_load_or_store(op);
  } else if (name == "atom" || name == "red") {
    lower_atomic(op);
  } else if (name == "cp") {
    lower_async_copy(op);
  } else if (name == "mbarrier") {
    lower_mbarrier(op);
  } else if (name == "cvta") {
    lower_address_conversion(op);
  } else if (name == "isspacep") {
    const StringRef space = op.take_required({"global", "shared", "const", "local"});
    op.set_result(call_nvvm(op.builder, "isspacep." + space, read_address(op, 1, false)));
  } else if (name == "fence" || name == "membar") {
    lower_fence(op);
  } else if (is_contained({"prefetch", "prefetchu", "applypriority", "discard"}, name)) {
    op.take_one_of({"global", "local"});
    drop_cache_hints(op);
  } else if (name == "createpolicy") {
    op.take_one_of({"fractional", "range"});
    op.take("global");
    drop_cache_hints(op);
    op.set_result(Constant::getNullValue(op.take_type().type));
  } else {
    return false;
  }
  return true;
}

}  // namespace lanewise::cpu::ptx
