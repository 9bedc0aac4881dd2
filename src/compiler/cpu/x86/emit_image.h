#pragma once

#include <string_view>

#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>
#include <string>
#include "protocol/cpu.h"

namespace lanewise::cpu {

// Runs LLVM's code generator, which changes the module, and returns an object file or assembly.
std::string emit_code(llvm::Module& module, llvm::TargetMachine& machine,
                      llvm::CodeGenFileType type);

// Links an object file into one flat image that runs at any page-aligned address.
protocol::CpuImage link_image(std::string_view object, std::string_view entry_symbol,
                              bool has_lines);

}  // namespace lanewise::cpu
