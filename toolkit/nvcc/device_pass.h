#pragma once

#include "nvcc/source.h"

namespace lanewise::nvcc {

// What the host's object embeds.
struct DeviceCode {
  std::string bytes;  // a protocol::EmbeddedCode; empty after an error
  // For relocatable code: the symbols that it gives other sources, and those that it needs.
  std::set<std::string> defined;
  std::set<std::string> undefined;
};

// Compiles for each architecture that was asked for, if the source can tell it from the others.
// `publish` is called once, before the last checks, so that the host's pass need not wait for them.
Report compile_for_device(const Source& source, const std::function<void(DeviceCode)>& publish);

// The newest architecture that is no newer than the CPU.
int first_architecture(const Command& command);

}  // namespace lanewise::nvcc
