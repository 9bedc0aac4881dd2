// CUDA does not say which elements of a matrix a fragment holds, so each gets the layout that is
// cheapest for vectors: that of memory, with sums always by row. Only a column-major b is striped,
// which does half the work of transposing it, and so are elements of less than a byte.

#include "cpu/matrix/lower_wmma.h"

#include "ir/control_edits.h"
#include "ir/operations.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;

class WmmaCall {
 public:
  explicit WmmaCall(CallInst& call)
      : builder_(&call), call_(call), operands_(call.args()), form_(*ir::Wmma::of(call)) {
    product_.m = form_.m;
    product_.n = form_.n;
    product_.k = form_.k;
  }

  bool is_product() const { return form_.kind == ir::Wmma::multiply; }

  // For a product: the load whose result is, unchanged, its factor 'a' or 'b'.
  CallInst* source_of(char matrix) const {
    if (form_.uses_xor) return nullptr;
    const ArrayRef<Value*> registers = registers_of(matrix);
    auto* first = dyn_cast<ExtractValueInst>(registers.front());
    Value* source = first ? first->getAggregateOperand() : registers.front();
    const ir::Wmma wanted{.kind = ir::Wmma::load,
                          .m = form_.m,
                          .n = form_.n,
                          .k = form_.k,
                          .matrix = matrix,
                          .is_row_major = is_row_major(matrix),
                          .element = form_.element,
                          .is_in_header = true};
    if (ir::Wmma::of(*source) != wanted) return nullptr;
    const bool is_whole = !first || all_of(enumerate(registers), [&](const auto& each) {
      auto* field = dyn_cast<ExtractValueInst>(each.value());
      return field && field->getAggregateOperand() == source &&
             field->getIndices()[0] == each.index();
    });
    return is_whole ? cast<CallInst>(source) : nullptr;
  }

  // For a load: takes its matrix straight to where products want it.
  StagedFactor stage(Multiplier& multiplier, bool lasts) {
    const Element type = element(form_.element);
    Values in_register;
    const auto element_at = [&](unsigned index) {
      if (!loads_registers()) return builder_.CreateBitCast(load_unit(index), type.type);
      const unsigned count = type.per_register();
      if (index % count == 0) in_register = unpack(builder_, load_unit(index / count), type);
      return in_register[index % count];
    };
    return multiplier.stage(builder_, form_.matrix == 'a',
                            {type, layout_of(form_.matrix, form_.is_row_major, type)}, element_at,
                            lasts);
  }

  void replace_access() {
    meet_warp(builder_);
    form_.kind == ir::Wmma::load ? call_.replaceAllUsesWith(load()) : store();
    meet_warp(builder_, form_.kind == ir::Wmma::load);
    call_.eraseFromParent();
  }

  void replace_product(Multiplier& multiplier, const StagedFactor* a, const StagedFactor* b) {
    const auto fragment = [&](char matrix, const Element& type) {
      return Fragment{type, layout_of(matrix, is_row_major(matrix), type),
                      unpack(builder_, registers_of(matrix), type)};
    };
    const Element factor = element(form_.element);
    product_.a = fragment('a', factor);
    product_.b = fragment('b', factor);
    product_.c = fragment('c', element(form_.sum));
    product_.result = element(form_.result);
    product_.saturates = form_.saturates;
    product_.uses_xor = form_.uses_xor;
    const Values sums = multiplier.multiply(builder_, product_, a, b);
    ir::replace(call_, result_from(pack(builder_, sums, product_.result)));
  }

 private:
  bool has_halves() const { return form_.element == "f16"; }
  bool is_row_major(char matrix) const {
    return matrix == 'a' ? form_.is_row_major : form_.is_b_row_major;
  }

  ArrayRef<Value*> registers_of(char matrix) const {
    const unsigned per_register = widen::warp_size * element(form_.element).per_register();
    const unsigned of_a = has_halves() ? 8 : product_.m * product_.k / per_register;
    const unsigned of_b = has_halves() ? 8 : product_.n * product_.k / per_register;
    const ArrayRef<Value*> all = operands_;
    if (matrix == 'c') return all.drop_front(of_a + of_b);
    return matrix == 'a' ? all.take_front(of_a) : all.slice(of_a, of_b);
  }

  Element element(StringRef name) const { return *Element::named(call_.getContext(), name); }

  Layout layout_of(char matrix, bool by_row, const Element& element) const {
    const unsigned m = product_.m, n = product_.n, k = product_.k;
    if (matrix == 'a' && element.bits() < 8) return striped_layout(m, k, element.per_register());
    if (matrix == 'a') return by_row ? linear_layout(m, k) : transposed(linear_layout(k, m));
    if (matrix != 'b') return linear_layout(m, n);
    if (by_row) return linear_layout(k, n);
    return transposed(striped_layout(n, k, element.per_register()));
  }

  Layout layout_in_memory(const Element& element) const {
    const Layout layout = layout_of(form_.matrix, form_.is_row_major, element);
    return form_.is_row_major ? layout : transposed(layout);
  }

  Matrix memory(const Element& element) {
    Value* stride = builder_.CreateZExt(operands_.back(), builder_.getInt64Ty());
    return {builder_.CreateAddrSpaceCast(operands_.front(), builder_.getPtrTy()),
            element.bits() < 8 ? builder_.CreateUDiv(stride, builder_.getInt64(8 / element.bits()))
                               : builder_.CreateMul(stride, builder_.getInt64(element.bits() / 8))};
  }

  // Fragments of halves have room to spare, and repeat their elements.
  Value* result_from(const Values& registers) {
    auto* type = dyn_cast<StructType>(call_.getType());
    if (!type) return builder_.CreateBitCast(registers.front(), call_.getType());
    Value* result = PoisonValue::get(type);
    for (auto [index, field] : enumerate(type->elements())) {
      Value* value = builder_.CreateBitCast(registers[index % registers.size()], field);
      result = builder_.CreateInsertValue(result, value, index);
    }
    return result;
  }

  bool loads_registers() const {
    return (form_.matrix == 'b' && !form_.is_row_major) || element(form_.element).bits() < 8;
  }

  // One element, or a register of them.
  Value* load_unit(unsigned index) {
    const Element type = element(form_.element);
    const unsigned count = loads_registers() ? type.per_register() : 1;
    const unsigned lines = form_.matrix == 'a' ? product_.m : product_.n;
    const Layout layout =
        loads_registers() ? striped_layout(lines, product_.k / count, 1) : layout_in_memory(type);
    return load_by_warp(builder_, builder_.getIntNTy(type.bits() * count), memory(type),
                        layout[index]);
  }

  Value* load() {
    const Element type = element(form_.element);
    const unsigned count =
        layout_in_memory(type).size() / (loads_registers() ? type.per_register() : 1);
    const auto units =
        map_to_vector<16>(seq(count), [&](unsigned index) { return load_unit(index); });
    return result_from(loads_registers() ? units : pack(builder_, units, type));
  }

  void store() {
    const Element type = element(form_.element);
    const Matrix matrix = memory(type);
    const Values values = unpack(builder_, ArrayRef(operands_).drop_front().drop_back(), type);
    for (auto [value, pattern] : zip(values, layout_in_memory(type))) {
      store_by_warp(builder_, value, matrix, pattern);
    }
  }

  IRBuilder<> builder_;
  CallInst& call_;
  Values operands_;
  ir::Wmma form_;
  MatrixProduct product_{};
};

// A loaded factor is staged once, at its load, for all the products that take it unchanged.
struct SharedFactor {
  std::optional<StagedFactor> staged;
  unsigned uses = 0;
  bool lasts = false;  // beyond its basic block
};

void lower_calls(ArrayRef<CallInst*> calls, Multiplier& multiplier, bool shares_factors) {
  std::map<CallInst*, SharedFactor> by_load;
  std::map<CallInst*, std::array<SharedFactor*, 2>> by_product;
  for (CallInst* call : calls) {
    const WmmaCall product(*call);
    if (!product.is_product()) continue;
    for (auto [matrix, factor] : zip(std::array{'a', 'b'}, by_product[call])) {
      CallInst* load = shares_factors ? product.source_of(matrix) : nullptr;
      if (!load) continue;
      factor = &by_load[load];
      ++factor->uses;
      factor->lasts |= load->getParent() != call->getParent();
    }
  }
  for (CallInst* call : calls) {
    if (const auto found = by_load.find(call); found != by_load.end()) {
      found->second.staged = WmmaCall(*call).stage(multiplier, found->second.lasts);
    }
    const auto product = by_product.find(call);
    if (product == by_product.end()) continue;
    const auto [a, b] = product->second;
    WmmaCall(*call).replace_product(multiplier, a ? &*a->staged : nullptr,
                                    b ? &*b->staged : nullptr);
    for (SharedFactor* factor : product->second) {
      if (factor && --factor->uses == 0 && !factor->lasts) multiplier.release(*factor->staged);
    }
  }
  for (CallInst* call : calls) {
    if (!by_product.contains(call)) WmmaCall(*call).replace_access();
  }
}

}  // namespace

bool lower_wmma(Module& module, Multiplier multiplier) {
  if (none_of(module, [](Function& each) { return ir::Wmma::of(each).has_value(); })) {
    return false;
  }
  const auto bodies = to_vector(make_pointer_range(make_filter_range(
      module, [](const Function& function) { return !function.isDeclaration(); })));
  for (Function* function : bodies) {
    SmallVector<CallInst*> calls;
    for (BasicBlock* block : ReversePostOrderTraversal(function)) {
      for (Instruction& instruction : *block) {
        const auto form = ir::Wmma::of(instruction);
        if (form && form->is_in_header) calls.push_back(cast<CallInst>(&instruction));
      }
    }
    // Recursion would overwrite a shared factor that is still needed.
    lower_calls(calls, multiplier, bodies.size() == 1);
    ir::promote_variables(*function);
  }
  return true;
}

}  // namespace lanewise::cpu
