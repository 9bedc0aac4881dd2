#pragma once

#include "cpu/matrix/multiply.h"
#include "cpu/ptx/registers.h"
#include "ptx/parse.h"

namespace lanewise::cpu::ptx {

// One of PTX's types. A pair such as f16x2 is a vector.
struct DataType {
  llvm::Type* type = nullptr;
  bool is_signed = false;

  static std::optional<DataType> named(llvm::LLVMContext& context, llvm::StringRef name);

  unsigned bits() const { return type->getPrimitiveSizeInBits(); }
  bool is_float() const { return type->isFPOrFPVectorTy(); }
};

// One instruction while it is being lowered. Its lowering takes each modifier that it understands,
// and one that is left over makes the instruction unsupported.
class Operation {
 public:
  Operation(const Statement& statement, llvm::IRBuilderBase& builder, Registers& registers,
            Multiplier& multiplier);

  llvm::IRBuilderBase& builder;
  Registers& registers;
  Multiplier& multiplier;
  const llvm::StringRef opcode;

  // Refuses the instruction unless the condition holds.
  void require(bool condition) const;
  void finish() const { require(modifiers_.empty()); }

  // The first modifier that passes the test or is among the choices; empty if there is none.
  llvm::StringRef take_if(llvm::function_ref<bool(llvm::StringRef)> test);
  llvm::StringRef take_one_of(std::initializer_list<llvm::StringRef> choices);
  llvm::StringRef take_required(std::initializer_list<llvm::StringRef> choices);
  bool take(llvm::StringRef modifier) { return !take_one_of({modifier}).empty(); }
  DataType take_type();
  bool has_float_type() const;

  bool has_operand(unsigned index) const { return index < statement_.operands.size(); }
  const Operand& operand(unsigned index) const;
  // The parts of an operand in braces or with a bar, or else the operand itself.
  llvm::ArrayRef<Operand> parts(unsigned index) const;
  std::uint64_t constant(unsigned index) const;

  llvm::Value* read(const Operand& source, llvm::Type* type);
  llvm::Value* read(unsigned index, llvm::Type* type) { return read(operand(index), type); }
  llvm::Value* word(unsigned index) { return read(index, builder.getInt32Ty()); }
  llvm::Value* predicate(unsigned index) { return read(index, builder.getInt1Ty()); }
  void write(const Operand& destination, llvm::Value* value, bool is_signed = false);
  void set_result(llvm::Value* value, bool is_signed = false) {
    write(operand(0), value, is_signed);
  }

 private:
  const Statement& statement_;
  llvm::SmallVector<llvm::StringRef, 8> modifiers_;
};

// Each of these lowers one family of instructions, or returns false for an opcode of another.
bool lower_integer(Operation& operation);
bool lower_video(Operation& operation);
bool lower_bits(Operation& operation);
bool lower_float(Operation& operation);
bool lower_move(Operation& operation);
bool lower_memory(Operation& operation);
bool lower_warp(Operation& operation);

// What several families need.
void lower_mbarrier(Operation& operation);
void lower_arrival_of_copies(Operation& operation);
void lower_wmma_instruction(Operation& operation);
void lower_conversion(Operation& operation);
bool lower_packed_conversion(Operation& operation);
llvm::Value* flush_denormal(llvm::IRBuilderBase& builder, llvm::Value* value);
// Applies .relu, .sat and .ftz, whichever is set.
struct FloatModifiers {
  explicit FloatModifiers(Operation& operation);
  llvm::Value* apply(llvm::IRBuilderBase& builder, llvm::Value* result) const;

  bool flushes, saturates, rectifies;
};
// Calls the math library's function for a rounding mode that PTX calls rz, rm or rp.
llvm::Value* call_directed(llvm::IRBuilderBase& builder, const llvm::Twine& name,
                           llvm::StringRef mode, llvm::Type* result,
                           llvm::ArrayRef<llvm::Value*> arguments);
// A generic pointer, which resolve_addresses completes.
llvm::Value* read_address(Operation& operation, unsigned index, bool is_shared);
bool take_shared_space(Operation& operation);

}  // namespace lanewise::cpu::ptx
