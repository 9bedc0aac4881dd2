#include <nvrtc.h>

#include "protocol/embedded.h"
#include "protocol/module_text.h"
#include "raw/compile.h"
#include "runtime/call.h"

using namespace lanewise;

struct _nvrtcProgram {
  protocol::ParseRequest request;
  bool is_compiled = false;
  std::string log;
  std::string code;
  std::map<std::string, std::string> symbols_by_expression;
};

namespace {

using Programs = runtime::Handles<_nvrtcProgram>;
using runtime::at;

nvrtcResult call(const auto& body) noexcept try { return body(); } catch (...) {
  switch (runtime::number_exception()) {
    case raw::Status::invalid_handle:
      return NVRTC_ERROR_INVALID_PROGRAM;
    case raw::Status::invalid_value:
      return NVRTC_ERROR_INVALID_INPUT;
    case raw::Status::out_of_memory:
      return NVRTC_ERROR_OUT_OF_MEMORY;
    default:
      return NVRTC_ERROR_INTERNAL_ERROR;
  }
}

nvrtcResult give(nvrtcProgram program, std::string _nvrtcProgram::* member, size_t* bytes) {
  return call([&] {
    at(bytes) = (*Programs::at(program).*member).size() + 1;
    return NVRTC_SUCCESS;
  });
}

nvrtcResult give(nvrtcProgram program, std::string _nvrtcProgram::* member, char* to) {
  return call([&] {
    const std::string& text = *Programs::at(program).*member;
    std::copy_n(text.c_str(), text.size() + 1, &at(to));
    return NVRTC_SUCCESS;
  });
}

}  // namespace

const char* nvrtcGetErrorString(nvrtcResult result) {
#define LANEWISE_NAME(name) , "NVRTC_ERROR_" #name
  constexpr std::array names{"NVRTC_SUCCESS" __LW_NVRTC_ERRORS(LANEWISE_NAME)};
#undef LANEWISE_NAME
  return static_cast<size_t>(result) < names.size() ? names[result] : "NVRTC_ERROR unknown";
}

nvrtcResult nvrtcVersion(int* major, int* minor) {
  return call([&] {
    at(major) = CUDART_VERSION / 1000;
    at(minor) = CUDART_VERSION % 1000 / 10;
    return NVRTC_SUCCESS;
  });
}

nvrtcResult nvrtcGetNumSupportedArchs(int* count) {
  return call([&] {
    at(count) = protocol::known_capabilities.size();
    return NVRTC_SUCCESS;
  });
}

nvrtcResult nvrtcGetSupportedArchs(int* capabilities) {
  return call([&] {
    std::ranges::copy(protocol::known_capabilities, &at(capabilities));
    return NVRTC_SUCCESS;
  });
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char* name,
                               int header_count, const char* const* headers,
                               const char* const* header_names) {
  if (!program) return NVRTC_ERROR_INVALID_PROGRAM;
  return call([&] {
    raw::require(header_count == 0 || (header_count > 0 && headers && header_names));
    const auto made = std::make_shared<_nvrtcProgram>();
    made->request.sources = {{name && *name ? name : "default_program", &at(source)}};
    for (int i = 0; i < header_count; ++i) {
      made->request.headers.emplace(&at(header_names[i]), &at(headers[i]));
    }
    *program = Programs::add<nvrtcProgram>(made);
    return NVRTC_SUCCESS;
  });
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) {
  return call([&] {
    Programs::take(program ? std::exchange(*program, nullptr) : nullptr);
    return NVRTC_SUCCESS;
  });
}

nvrtcResult nvrtcAddNameExpression(nvrtcProgram program, const char* expression) {
  return call([&] {
    if (Programs::at(program)->is_compiled)
      return NVRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION;
    program->request.name_expressions.emplace_back(&at(expression));
    return NVRTC_SUCCESS;
  });
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char* const* options) {
  return call([&] {
    protocol::ParseRequest request = Programs::at(program)->request;
    raw::require(count == 0 || (count > 0 && options));
    for (const char* option : std::span(options, count)) request.options.emplace_back(&at(option));
    program->code.clear();
    try {
      protocol::ParsedProgram compiled = raw::compile_source(std::move(request));
      program->is_compiled = true;
      program->log = std::move(compiled.notes);
      program->code = protocol::write_module_text({compiled.embedded});
      program->symbols_by_expression = std::move(compiled.symbols_by_expression);
      return NVRTC_SUCCESS;
    } catch (const UsageError& error) {
      program->log = error.what();
      return NVRTC_ERROR_INVALID_OPTION;
    } catch (const CompileError& error) {
      program->log = error.what();
      return NVRTC_ERROR_COMPILATION;
    }
  });
}

nvrtcResult nvrtcGetLoweredName(nvrtcProgram program, const char* expression, const char** symbol) {
  return call([&] {
    if (!Programs::at(program)->is_compiled) return NVRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION;
    const auto found = program->symbols_by_expression.find(&at(expression));
    if (found == program->symbols_by_expression.end()) return NVRTC_ERROR_NAME_EXPRESSION_NOT_VALID;
    at(symbol) = found->second.c_str();
    return NVRTC_SUCCESS;
  });
}

#define LANEWISE_GIVES(name, member)                            \
  nvrtcResult name##Size(nvrtcProgram program, size_t* bytes) { \
    return give(program, &_nvrtcProgram::member, bytes);        \
  }                                                             \
  nvrtcResult name(nvrtcProgram program, char* text) {          \
    return give(program, &_nvrtcProgram::member, text);         \
  }
LANEWISE_GIVES(nvrtcGetProgramLog, log)
LANEWISE_GIVES(nvrtcGetPTX, code)
LANEWISE_GIVES(nvrtcGetCUBIN, code)
