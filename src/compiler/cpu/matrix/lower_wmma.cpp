// CUDA does not say which elements of a matrix a fragment holds, so each gets the layout that is
// cheapest for vectors: that of memory, with sums always by row. Only a column-major b is striped,
// which does half the work of transposing it.

#include "cpu/matrix/lower_wmma.h"

#include <fmt/format.h>

#include "ir/control_edits.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;

StringRef wmma_name(const Value* value) {
  const auto* call = dyn_cast<IntrinsicInst>(value);
  StringRef name = call ? call->getCalledFunction()->getName() : "";
  return name.consume_front("llvm.nvvm.wmma.") ? name : "";
}

// Knows an intrinsic by its name: "m16n16k16.load.a.row.stride.f16" or "m8n8k4.mma.row.col.f64".
class WmmaCall {
 public:
  explicit WmmaCall(CallInst& call) : builder_(&call), call_(call), operands_(call.args()) {
    wmma_name(&call).split(words_, '.');
    product_.set_shape(words_[0]);
  }

  bool is_product() const { return words_[1] == "mma"; }

  // Whether mma.h uses it.
  bool is_known() const {
    if (product_.k > 16) return false;
    if (!is_product()) return words_[4] == "stride";
    return has_halves() || words_.size() == 5 || words_[5] == "satfinite";
  }

  // For a product: the load whose result is, unchanged, its factor "a" or "b".
  CallInst* source_of(StringRef matrix) const {
    const ArrayRef<Value*> registers = registers_of(matrix);
    auto* first = dyn_cast<ExtractValueInst>(registers.front());
    Value* source = first ? first->getAggregateOperand() : registers.front();
    const std::string name = fmt::format("{}.load.{}.{}.stride.{}.", words_[0].str(), matrix.str(),
                                         order_of(matrix).str(), factor_name().str());
    if (!wmma_name(source).starts_with(name)) return nullptr;
    const bool is_whole = !first || all_of(enumerate(registers), [&](const auto& each) {
      auto* field = dyn_cast<ExtractValueInst>(each.value());
      return field && field->getAggregateOperand() == source &&
             field->getIndices()[0] == each.index();
    });
    return is_whole ? cast<CallInst>(source) : nullptr;
  }

  // For a load: takes its matrix straight to where products want it.
  StagedFactor stage(Multiplier& multiplier, bool lasts) {
    const Element type = element(words_[5]);
    Values in_register;
    const auto element_at = [&](unsigned index) {
      if (!loads_registers()) return builder_.CreateBitCast(load_unit(index), type.type);
      const unsigned count = type.per_register();
      if (index % count == 0) in_register = unpack(builder_, load_unit(index / count), type);
      return in_register[index % count];
    };
    return multiplier.stage(builder_, words_[2] == "a",
                            {type, layout_of(words_[2], words_[3], type)}, element_at, lasts);
  }

  void replace_access() {
    meet_warp(builder_);
    words_[1] == "load" ? call_.replaceAllUsesWith(load()) : store();
    meet_warp(builder_);
    call_.eraseFromParent();
  }

  void replace_product(Multiplier& multiplier, const StagedFactor* a, const StagedFactor* b) {
    const auto fragment = [&](StringRef matrix, const Element& type) {
      return Fragment{type, layout_of(matrix, order_of(matrix), type),
                      unpack(builder_, registers_of(matrix), type)};
    };
    const Element factor = element(factor_name());
    const StringRef sum = factor.type->isIntegerTy() ? "s32" : words_[4] == "f64" ? "f64" : "f32";
    product_.a = fragment("a", factor);
    product_.b = fragment("b", factor);
    product_.c = fragment("c", element(has_halves() ? words_[5] : sum));
    product_.result = element(has_halves() ? words_[4] : sum);
    product_.saturates = words_.back() == "satfinite";
    const Values sums = multiplier.multiply(builder_, product_, a, b);
    lanes::replace(call_, result_from(pack(builder_, sums, product_.result)));
  }

 private:
  // A product's name ends with the types of its result and of c if the factors are halves, and
  // otherwise with the factors' type.
  bool has_halves() const { return words_[4] == "f16" || words_[4] == "f32"; }
  StringRef factor_name() const { return has_halves() ? "f16" : words_[4]; }
  StringRef order_of(StringRef matrix) const { return words_[matrix == "a" ? 2 : 3]; }

  ArrayRef<Value*> registers_of(StringRef matrix) const {
    const unsigned per_register = lanes::warp_size * element(factor_name()).per_register();
    const unsigned of_a = has_halves() ? 8 : product_.m * product_.k / per_register;
    const unsigned of_b = has_halves() ? 8 : product_.n * product_.k / per_register;
    const ArrayRef<Value*> all = operands_;
    if (matrix == "c") return all.drop_front(of_a + of_b);
    return matrix == "a" ? all.take_front(of_a) : all.slice(of_a, of_b);
  }

  Element element(StringRef name) const { return *Element::named(call_.getContext(), name); }

  Layout layout_of(StringRef matrix, StringRef order, const Element& element) const {
    const unsigned m = product_.m, n = product_.n, k = product_.k;
    if (matrix == "a")
      return order == "row" ? linear_layout(m, k) : transposed(linear_layout(k, m));
    if (matrix != "b") return linear_layout(m, n);
    if (order == "row") return linear_layout(k, n);
    return transposed(striped_layout(n, k, element.per_register()));
  }

  Layout layout_in_memory(const Element& element) const {
    const Layout layout = layout_of(words_[2], words_[3], element);
    return words_[3] == "row" ? layout : transposed(layout);
  }

  Matrix memory(const Element& element) {
    Value* stride = builder_.CreateZExt(operands_.back(), builder_.getInt64Ty());
    return {builder_.CreateAddrSpaceCast(operands_.front(), builder_.getPtrTy()),
            builder_.CreateMul(stride, builder_.getInt64(element.bits() / 8))};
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

  bool loads_registers() const { return words_[2] == "b" && words_[3] == "col"; }

  // One element, or a register of them.
  Value* load_unit(unsigned index) {
    const Element type = element(words_[5]);
    const unsigned count = loads_registers() ? type.per_register() : 1;
    const Layout layout = loads_registers() ? striped_layout(product_.n, product_.k / count, 1)
                                            : layout_in_memory(type);
    return load_by_warp(builder_, builder_.getIntNTy(type.bits() * count), memory(type),
                        layout[index]);
  }

  Value* load() {
    const Element type = element(words_[5]);
    const unsigned count =
        layout_in_memory(type).size() / (loads_registers() ? type.per_register() : 1);
    const auto units =
        map_to_vector<16>(seq(count), [&](unsigned index) { return load_unit(index); });
    return result_from(loads_registers() ? units : pack(builder_, units, type));
  }

  void store() {
    const Element type = element(words_[5]);
    const Matrix matrix = memory(type);
    const Values values = unpack(builder_, ArrayRef(operands_).drop_front().drop_back(), type);
    for (auto [value, pattern] : zip(values, layout_in_memory(type))) {
      store_by_warp(builder_, value, matrix, pattern);
    }
  }

  IRBuilder<> builder_;
  CallInst& call_;
  Values operands_;
  SmallVector<StringRef, 8> words_;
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
    for (auto [matrix, factor] : zip(std::array{"a", "b"}, by_product[call])) {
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
  if (none_of(module,
              [](Function& each) { return each.getName().starts_with("llvm.nvvm.wmma."); })) {
    return false;
  }
  const auto bodies = to_vector(make_pointer_range(make_filter_range(
      module, [](const Function& function) { return !function.isDeclaration(); })));
  for (Function* function : bodies) {
    SmallVector<CallInst*> calls;
    for (BasicBlock* block : ReversePostOrderTraversal(function)) {
      for (Instruction& instruction : *block) {
        auto* call = dyn_cast<CallInst>(&instruction);
        if (!wmma_name(&instruction).empty() && WmmaCall(*call).is_known()) calls.push_back(call);
      }
    }
    // Recursion would overwrite a shared factor that is still needed.
    lower_calls(calls, multiplier, bodies.size() == 1);
    lanes::promote_variables(*function);
  }
  return true;
}

}  // namespace lanewise::cpu
