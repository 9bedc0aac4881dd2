#pragma once

// Until a back end lowers them, textures and surfaces are three calls, whatever their shape:
//
//   <4 x i32> __lanewise_fetch(handle, format, target, lookup, x, y, z, index, level, gradients...)
//   <4 x i32> __lanewise_surface_read(handle, format, target, boundary, bytes, x, y, z)
//   void __lanewise_surface_write(handle, format, target, boundary, bytes, x, y, z, words...)
//
// The operands between the handle and x are constants.

#include <llvm/IR/Instructions.h>

#include <optional>

#include "abi/texture_operations.h"
#include "protocol/variant.h"

namespace lanewise::analysis {

bool is_texture_function(llvm::StringRef name);

class TextureCall {
 public:
  enum class Kind { fetch, surface_read, surface_write };

  static std::optional<TextureCall> of(llvm::Instruction& instruction);

  Kind kind() const { return kind_; }
  llvm::CallInst& call() const { return *call_; }
  llvm::Value* handle() const { return call_->getArgOperand(0); }
  // What the handle may be, seen through choices between several.
  llvm::SmallVector<llvm::Value*, 2> handle_sources() const;
  int format() const { return constant(1); }
  void set_format(std::uint32_t format) const;
  protocol::TextureTarget target() const { return protocol::TextureTarget(constant(2)); }

  // For a fetch.
  protocol::TextureLookup lookup() const { return protocol::TextureLookup(constant(3)); }
  llvm::Value* index() const { return call_->getArgOperand(7); }
  llvm::Value* level() const { return call_->getArgOperand(8); }
  llvm::Value* gradient(int along, int axis) const {
    return call_->getArgOperand(9 + 3 * along + axis);
  }

  // For a surface.
  protocol::SurfaceBoundary boundary() const { return protocol::SurfaceBoundary(constant(3)); }
  int bytes() const { return constant(4); }
  llvm::Value* word(int number) const { return call_->getArgOperand(8 + number); }

  llvm::Value* coordinate(int axis) const {
    return call_->getArgOperand((kind_ == Kind::fetch ? 4 : 5) + axis);
  }
  bool may_trap() const {
    return kind_ != Kind::fetch && boundary() == protocol::SurfaceBoundary::trap;
  }

 private:
  TextureCall(llvm::CallInst& call, Kind kind) : call_(&call), kind_(kind) {}

  int constant(unsigned operand) const {
    return llvm::cast<llvm::ConstantInt>(call_->getArgOperand(operand))->getSExtValue();
  }

  llvm::CallInst* call_;
  Kind kind_;
};

llvm::SmallVector<TextureCall> find_texture_calls(llvm::Module& module);

// Gives its format to each call whose handle is an argument of the launch. Returns whether every
// call then has one.
bool specialize_textures(llvm::Function& kernel, llvm::ArrayRef<protocol::TextureFact> facts);

}  // namespace lanewise::analysis
