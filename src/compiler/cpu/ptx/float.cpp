// Floating-point arithmetic. An approximate instruction gives what the math library does, which is
// within the instruction's bounds.

#include "cpu/ptx/operation.h"
#include "ir/rewrite.h"

namespace lanewise::cpu::ptx {
namespace {

using namespace llvm;

Value* call_library(IRBuilderBase& builder, const Twine& name, Type* result,
                    ArrayRef<Value*> arguments) {
  const auto types = map_to_vector(arguments, [](Value* value) { return value->getType(); });
  return builder.CreateCall(
      ir::declare_library_function(*builder.GetInsertBlock()->getModule(), ("__nv_" + name).str(),
                                   FunctionType::get(result, types, false)),
      arguments);
}

unsigned count_sources(StringRef name) {
  if (is_contained({"fma", "mad"}, name)) return 3;
  if (is_contained({"add", "sub", "mul", "div", "min", "max", "copysign"}, name)) return 2;
  return is_contained({"abs", "neg", "rcp", "sqrt", "rsqrt", "sin", "cos", "lg2", "ex2", "tanh"},
                      name);
}

class FloatLowering {
 public:
  explicit FloatLowering(Operation& operation)
      : op_(operation),
        builder_(operation.builder),
        name_(operation.opcode == "mad" ? "fma" : operation.opcode),
        type_(operation.take_type().type),
        mode_(operation.take_one_of({"rn", "rz", "rm", "rp", "approx", "full"})),
        keeps_nan_(operation.take("NaN")),
        modifiers_(operation) {}

  Value* lower() {
    op_.require(type_->isFPOrFPVectorTy() && !op_.has_operand(count_sources(name_) + 1));
    Values sources;
    for (unsigned index = 1; op_.has_operand(index); ++index)
      sources.push_back(op_.read(index, type_));
    op_.require(sources.size() == count_sources(name_));
    if (!type_->isVectorTy()) return lower_one(sources);
    Value* pair = PoisonValue::get(type_);
    for (const unsigned half : {0, 1}) {
      Value* result = lower_one(map_to_vector<16>(
          sources, [&](Value* source) { return builder_.CreateExtractElement(source, half); }));
      pair = builder_.CreateInsertElement(pair, result, half);
    }
    return pair;
  }

 private:
  Value* lower_one(Values in) {
    if (modifiers_.flushes) {
      for (Value*& value : in) value = flush_denormal(builder_, value);
    }
    const bool is_directed = is_contained({"rz", "rm", "rp"}, mode_);
    return modifiers_.apply(builder_, is_directed ? round_directed(in) : round_to_nearest(in));
  }

  Value* round_directed(const Values& in) {
    op_.require(is_contained({"add", "sub", "mul", "div", "rcp", "sqrt", "fma"}, name_) &&
                (type_->isFloatTy() || type_->isDoubleTy()));
    const bool is_single = type_->isFloatTy();
    const std::string function =
        name_ == "fma" ? (is_single ? "fmaf" : "fma") : (is_single ? "f" : "d") + name_.str();
    return call_directed(builder_, function, mode_, type_, in);
  }

  Value* round_to_nearest(const Values& in) {
    Type* type = in[0]->getType();
    const auto reciprocal = [&](Value* x) {
      return builder_.CreateFDiv(ConstantFP::get(type, 1), x);
    };
    if (name_ == "add") return builder_.CreateFAdd(in[0], in[1]);
    if (name_ == "sub") return builder_.CreateFSub(in[0], in[1]);
    if (name_ == "mul") return builder_.CreateFMul(in[0], in[1]);
    if (name_ == "div") return builder_.CreateFDiv(in[0], in[1]);
    if (name_ == "fma") return builder_.CreateFMA(in[0], in[1], in[2]);
    if (name_ == "neg") return builder_.CreateFNeg(in[0]);
    if (name_ == "abs") return builder_.CreateUnaryIntrinsic(Intrinsic::fabs, in[0]);
    if (name_ == "copysign") return builder_.CreateCopySign(in[1], in[0]);
    if (name_ == "min" || name_ == "max") return extremum(in[0], in[1]);
    if (name_ == "rcp") return reciprocal(in[0]);
    if (name_.ends_with("sqrt")) {
      Value* root = builder_.CreateUnaryIntrinsic(Intrinsic::sqrt, in[0]);
      return name_ == "sqrt" ? root : reciprocal(root);
    }
    op_.require(!type->isDoubleTy());
    const StringRef function = name_ == "ex2" ? "exp2" : name_ == "lg2" ? "log2" : name_;
    Type* single = builder_.getFloatTy();
    return builder_.CreateFPTrunc(
        call_library(builder_, function + "f", single, builder_.CreateFPExt(in[0], single)), type);
  }

  Value* extremum(Value* a, Value* b) {
    Value* result = builder_.CreateBinaryIntrinsic(
        name_ == "min" ? Intrinsic::minimumnum : Intrinsic::maximumnum, a, b);
    if (!keeps_nan_) return result;
    return builder_.CreateSelect(builder_.CreateFCmpUNO(a, b), ConstantFP::getNaN(a->getType()),
                                 result);
  }

  Operation& op_;
  IRBuilderBase& builder_;
  StringRef name_;
  Type* type_;
  StringRef mode_;
  bool keeps_nan_;
  FloatModifiers modifiers_;
};

Value* test_class(Operation& op) {
  const auto classes =
      StringSwitch<FPClassTest>(
          op.take_required({"finite", "infinite", "number", "notanumber", "normal", "subnormal"}))
          .Case("finite", fcFinite)
          .Case("infinite", fcInf)
          .Case("number", ~fcNan)
          .Case("notanumber", fcNan)
          .Case("normal", fcNormal | fcZero)
          .Default(fcSubnormal);
  return op.builder.createIsFPClass(op.read(1, op.take_type().type), classes);
}

}  // namespace

Value* flush_denormal(IRBuilderBase& builder, Value* value) {
  Type* type = value->getType();
  Value* size = builder.CreateUnaryIntrinsic(Intrinsic::fabs, value);
  Constant* least = ConstantFP::get(type, APFloat::getSmallestNormalized(type->getFltSemantics()));
  return builder.CreateSelect(builder.CreateFCmpOLT(size, least),
                              builder.CreateCopySign(ConstantFP::getZero(type), value), value);
}

FloatModifiers::FloatModifiers(Operation& operation)
    : flushes(operation.take("ftz")),
      saturates(operation.take("sat")),
      rectifies(operation.take("relu")) {}

Value* FloatModifiers::apply(IRBuilderBase& builder, Value* result) const {
  Constant* zero = ConstantFP::getZero(result->getType());
  Constant* one = ConstantFP::get(result->getType(), 1);
  if (flushes) result = flush_denormal(builder, result);
  if (rectifies) return builder.CreateSelect(builder.CreateFCmpUGT(result, zero), result, zero);
  if (!saturates) return result;
  result = builder.CreateSelect(builder.CreateFCmpOGT(result, zero), result, zero);
  return builder.CreateSelect(builder.CreateFCmpOLT(result, one), result, one);
}

Value* call_directed(IRBuilderBase& builder, const Twine& name, StringRef mode, Type* result,
                     ArrayRef<Value*> arguments) {
  return call_library(builder,
                      name + (mode == "rz"   ? "_rz"
                              : mode == "rm" ? "_rd"
                                             : "_ru"),
                      result, arguments);
}

bool lower_float(Operation& op) {
  if (!op.has_float_type() || (count_sources(op.opcode) == 0 && op.opcode != "testp")) return false;
  op.set_result(op.opcode == "testp" ? test_class(op) : FloatLowering(op).lower());
  return true;
}

}  // namespace lanewise::cpu::ptx
