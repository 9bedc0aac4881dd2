// CUDA does not say which elements of a matrix a fragment holds, so each gets the layout that is
// cheapest for vectors: that of memory, with sums always by row. Only a column-major b is striped,
// which does half the work of transposing it.

#include "cpu/matrix/lower_wmma.h"

#include "cpu/compile/rewrite.h"
#include "lanes/control_edits.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;

// Knows an intrinsic by its name: "m16n16k16.load.a.row.stride.f16" or "m8n8k4.mma.row.col.f64".
class WmmaLowering {
 public:
  WmmaLowering(IRBuilder<>& builder, CallInst& call, StringRef name)
      : builder_(builder), call_(call), operands_(call.args()) {
    name.split(words_, '.');
    product_.set_shape(words_[0]);
  }

  // Null for what mma.h does not use.
  Value* lower(Multiplier& multiplier) {
    if (product_.k > 16) return nullptr;
    if (words_[1] == "mma") return multiply(multiplier);
    if (words_[4] != "stride") return nullptr;
    meet_warp(builder_);
    Value* result = words_[1] == "load" ? load() : store();
    meet_warp(builder_);
    return result;
  }

 private:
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

  Matrix memory(const Element& element) const {
    Value* stride = builder_.CreateZExt(operands_.back(), builder_.getInt64Ty());
    return {builder_.CreateAddrSpaceCast(operands_.front(), builder_.getPtrTy()),
            builder_.CreateMul(stride, builder_.getInt64(element.bits() / 8))};
  }

  // Fragments of halves have room to spare, and repeat their elements.
  Value* result_from(const Values& registers) const {
    auto* type = dyn_cast<StructType>(call_.getType());
    if (!type) return builder_.CreateBitCast(registers.front(), call_.getType());
    Value* result = PoisonValue::get(type);
    for (auto [index, field] : enumerate(type->elements())) {
      Value* value = builder_.CreateBitCast(registers[index % registers.size()], field);
      result = builder_.CreateInsertValue(result, value, index);
    }
    return result;
  }

  Value* load() const {
    const Element type = element(words_[5]);
    const bool by_register = words_[2] == "b" && words_[3] == "col";
    const Layout layout = by_register
                              ? striped_layout(product_.n, product_.k / type.per_register(), 1)
                              : layout_in_memory(type);
    Type* unit = builder_.getIntNTy(type.bits() * (by_register ? type.per_register() : 1));
    const Matrix matrix = memory(type);
    Values values;
    for (const Pattern& pattern : layout) {
      values.push_back(load_by_warp(builder_, unit, matrix, pattern));
    }
    return result_from(by_register ? values : pack(builder_, values, type));
  }

  Value* store() const {
    const Element type = element(words_[5]);
    const Matrix matrix = memory(type);
    const Values values = unpack(builder_, ArrayRef(operands_).drop_front().drop_back(), type);
    for (auto [value, pattern] : zip(values, layout_in_memory(type))) {
      store_by_warp(builder_, value, matrix, pattern);
    }
    return &call_;
  }

  // The name ends with the types of the result and of c if the factors are halves, and otherwise
  // with the factors' type.
  Value* multiply(Multiplier& multiplier) {
    product_.saturates = words_.back() == "satfinite";
    const bool of_halves = words_[4] == "f16" || words_[4] == "f32";
    if (!of_halves && words_.size() > 5U + product_.saturates) return nullptr;
    const Element factor = element(of_halves ? "f16" : words_[4]);
    const StringRef sum = factor.type->isIntegerTy() ? "s32" : words_[4] == "f64" ? "f64" : "f32";
    product_.result = element(of_halves ? words_[4] : sum);

    ArrayRef<Value*> rest = operands_;
    const auto take = [&](StringRef matrix, StringRef order, const Element& type) {
      Layout layout = layout_of(matrix, order, type);
      const std::size_t count =
          of_halves && matrix != "c" ? 8 : layout.size() / type.per_register();
      Values values = unpack(builder_, rest.take_front(count), type);
      rest = rest.drop_front(count);
      return Fragment{type, std::move(layout), std::move(values)};
    };
    product_.a = take("a", words_[2], factor);
    product_.b = take("b", words_[3], factor);
    product_.c = take("c", "", element(of_halves ? words_[5] : sum));
    return result_from(pack(builder_, multiplier.multiply(builder_, product_), product_.result));
  }

  IRBuilder<>& builder_;
  CallInst& call_;
  Values operands_;
  SmallVector<StringRef, 8> words_;
  MatrixProduct product_{};
};

}  // namespace

void lower_wmma(Module& module, Multiplier& multiplier) {
  SetVector<Function*> changed;
  for (Function& intrinsic : module) {
    StringRef name = intrinsic.getName();
    if (!name.consume_front("llvm.nvvm.wmma.")) continue;
    for (User* user : make_early_inc_range(intrinsic.users())) {
      auto& call = cast<CallInst>(*user);
      IRBuilder<> builder(&call);
      Value* result = WmmaLowering(builder, call, name).lower(multiplier);
      if (!result) continue;  // and it is refused later
      changed.insert(call.getFunction());
      if (!call.use_empty()) call.replaceAllUsesWith(result);
      call.eraseFromParent();
    }
  }
  for (Function* function : changed) lanes::promote_variables(*function);
}

}  // namespace lanewise::cpu
