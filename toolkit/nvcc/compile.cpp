#include "nvcc/compile.h"

#include <clang/Basic/MakeSupport.h>
#include <clang/Frontend/FrontendActions.h>
#include <llvm/Support/thread.h>

#include "nvcc/host_pass.h"
#include "protocol/module_text.h"
#include "support/files.h"

namespace lanewise::nvcc {
namespace {

// Clang recurses on the source's nesting. Only the pages that it touches cost memory.
constexpr std::optional<unsigned> stack_bytes = 256 << 20;

std::string for_make(const std::string& path) {
  llvm::SmallString<256> quoted;
  clang::quoteMakeTarget(path, quoted);
  return std::string(quoted);
}

void write_dependencies(const Command& command, const std::string& target, const Report& host,
                        const Report& device) {
  const Dependencies& wanted = command.dependencies;
  llvm::SetVector<llvm::StringRef> files(llvm::from_range, host.files);
  files.insert_range(device.files);
  std::string rule = (wanted.target.empty() ? for_make(target) : wanted.target) + " :";
  std::string phonies;
  for (const llvm::StringRef file : files) {
    rule += " \\\n    " + for_make(file.str());
    if (wanted.have_phony_targets && file != files.front()) {
      phonies += fmt::format("\n{}:\n", for_make(file.str()));
    }
  }
  write_text(dependency_file(command, target), rule + "\n" + phonies);
}

Report preprocess(const Source& source, std::shared_ptr<clang::CompilerInvocation> invocation,
                  const std::string& output) {
  invocation->getFrontendOpts().OutputFile = output;
  invocation->getPreprocessorOutputOpts().ShowCPP = true;
  invocation->getPreprocessorOutputOpts().ShowLineMarkers = true;
  clang::PrintPreprocessedAction action;
  return Pass(source, std::move(invocation)).run(action);
}

}  // namespace

std::string dependency_file(const Command& command, const std::string& target) {
  if (!command.dependencies.file.empty()) return command.dependencies.file;
  if (command.phase != Phase::list_dependencies) {
    return std::filesystem::path(target).replace_extension(".d");
  }
  return command.output.empty() ? "/dev/stdout" : command.output;
}

bool compile_cuda(const Command& command, const std::string& path, const std::string& output,
                  const std::string& target, const Words& system_folders) {
  const Source source(command, path, target, system_folders);
  const bool makes_code =
      command.phase != Phase::preprocess && command.phase != Phase::list_dependencies;
  Report host;
  Report device;
  llvm::SmallString<0> object;
  if (command.phase == Phase::module) {
    llvm::thread(stack_bytes, [&] {
      device = compile_for_device(source, [&](const DeviceCode& made) {
        object = protocol::write_module_text({made.bytes});
      });
    }).join();
  } else if (makes_code) {
    std::promise<DeviceCode> code;
    llvm::thread for_host(stack_bytes, [&, future = code.get_future()]() mutable {
      host = compile_for_host(source, std::move(future), object);
    });
    llvm::thread for_device(stack_bytes, [&] {
      device =
          compile_for_device(source, [&](DeviceCode made) { code.set_value(std::move(made)); });
    });
    for_host.join();
    for_device.join();
  } else {
    // As with nvcc, the text is the device's.
    device = preprocess(source, source.for_device(first_architecture(command)),
                        command.phase == Phase::preprocess ? output : "/dev/null");
    if (command.dependencies.are_wanted) host = preprocess(source, source.for_host(), "/dev/null");
  }
  // Most errors are in both, and only the host's pass gives warnings.
  llvm::errs() << host.diagnostics << (host.has_errors ? "" : device.diagnostics);
  if (host.has_errors || device.has_errors) return false;
  if (command.dependencies.are_wanted) write_dependencies(command, target, host, device);
  if (makes_code) write_text(output, object.str());
  return true;
}

}  // namespace lanewise::nvcc
