#include "cuda/nvrtc/nvrtc_signatures.h"

#include <cxxabi.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <memory>

#include "client/client.h"
#include "lanewise/error.h"
#include "ptx/scan.h"
#include "support/aligned_bytes.h"
#include "support/types.h"

namespace lanewise::cuda {
namespace {

using protocol::KernelInfo;
using protocol::VariableInfo;

// report<codes<F>> is a kernel whose mangled name holds two numbers for each parameter of F: one
// for its type and one for what it points to. The kinds are those of Type::Kind.
constexpr const char* probe_source = R"(
namespace lanewise_probe {
using Code = unsigned long long;
template <class T> struct Kind { static constexpr Code value = 8; };
template <class T> struct Kind<T*> { static constexpr Code value = 6; };
#define LANEWISE_KIND(T, n) template <> struct Kind<T> { static constexpr Code value = n; };
#define LANEWISE_INTEGER(T) LANEWISE_KIND(signed T, 2) LANEWISE_KIND(unsigned T, 3)
LANEWISE_KIND(bool, 1) LANEWISE_KIND(char, 2) LANEWISE_KIND(float, 4) LANEWISE_KIND(double, 4)
LANEWISE_INTEGER(char) LANEWISE_INTEGER(short) LANEWISE_INTEGER(int) LANEWISE_INTEGER(long)
LANEWISE_INTEGER(long long)
template <class T, bool = __is_enum(T)> struct Plain : Kind<T> {};
template <class T> struct Plain<T, true> : Kind<__underlying_type(T)> {};
template <class T, class = void> struct Sized { static constexpr Code value = 1 << 8; };
template <class T> struct Sized<T, decltype(void(sizeof(T)))> {
  static constexpr Code value = Plain<T>::value | alignof(T) << 8 | Code(sizeof(T)) << 32;
};
template <class T> struct Describe : Sized<T> {};
template <class T> struct Describe<volatile T> : Sized<T> {};
template <class T> struct Describe<const T> { static constexpr Code value = Sized<T>::value | 128; };
template <class T> struct Describe<const volatile T> : Describe<const T> {};
template <class T> struct Pointee : Describe<void> {};
template <class T> struct Pointee<T*> : Describe<T> {};
template <Code...> struct List {};
template <class F> struct Codes;
template <class... P> struct Codes<void(P...)> {
  using type = List<Describe<P>::value..., Pointee<P>::value...>;
};
template <class T> __global__ void report() {}
}
)";

struct Demangled {
  std::string name;
  std::string parameters;  // with their parentheses; empty for extern "C" and for variables
};

Demangled demangle(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return {symbol};
  const std::unique_ptr<char, decltype(&std::free)> owned(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  std::string text = owned ? owned.get() : symbol;
  if (text.starts_with("void ")) text.erase(0, 5);
  // NVRTC also wraps what has internal linkage in a namespace of its own.
  if (text.starts_with("_INTERNAL_")) text.erase(0, text.find("::") + 2);
  const std::string_view anonymous = "(anonymous namespace)::";
  while (text.find(anonymous) != text.npos) text.erase(text.find(anonymous), anonymous.size());
  if (!text.ends_with(')')) return {text};
  std::size_t open = text.size() - 1;
  for (int depth = 1; depth > 0 && open > 0;) {
    --open;
    depth += (text[open] == ')' ? 1 : 0) - (text[open] == '(' ? 1 : 0);
  }
  return {text.substr(0, open), text.substr(open)};
}

// From a directive such as ".visible .const .align 4 .b8 weights[36] = {...};".
void read_declaration(const ptx::Outline& directive, protocol::ParsedProgram& program) {
  std::vector<std::string> words{std::string(directive.opcode)};
  for (const std::string_view token : directive.tokens) {
    if (token == "[" || token == "(" || token == "=") break;
    if (token != ",") words.emplace_back(token);
  }
  const auto has = [&](const char* word) { return std::ranges::count(words, word) > 0; };
  if (has(".extern")) return;
  if (has(".entry")) {
    program.kernels.push_back({words.back(), {.name = demangle(words.back()).name}});
  } else if ((has(".global") || has(".const")) && words.back().find('$') == std::string::npos) {
    program.variables.push_back({.symbol = words.back(),
                                 .name = demangle(words.back()).name,
                                 .in_constant_memory = has(".const")});
  } else if (has(".maxntid") && !program.kernels.empty()) {
    int& threads = program.kernels.back().signature.max_threads_per_block = 1;
    for (std::size_t i = 1; i < words.size(); ++i) threads *= std::stoi(words[i]);
  }
}

protocol::ParsedProgram read_declarations(const std::string& code) {
  protocol::ParsedProgram program;
  ptx::scan(code, [&](const ptx::Outline& statement) {
    if (statement.opcode.starts_with('.')) read_declaration(statement, program);
  });
  return program;
}

protocol::ParsedProgram ask_clang(const protocol::ParseRequest& request) {
  try {
    return protocol::run_compiler(request);
  } catch (const Error&) {
    return {};
  }
}

Type decode_type(std::uint64_t code) {
  Type type{.kind = static_cast<Type::Kind>(code & 127),
            .size = code >> 32,
            .alignment = code >> 8 & 0xffffff,
            .is_const = (code & 128) != 0};
  type.name = type.kind == Type::Kind::none ? "void" : describe({type.kind, type.size});
  return type;
}

void decode_parameters(const std::string& symbol, Signature& signature) {
  std::vector<std::uint64_t> codes;
  for (std::size_t at = 0; (at = symbol.find("Ly", at)) != std::string::npos; at += 2) {
    codes.push_back(std::stoull(symbol.substr(at + 2)));
  }
  const std::size_t count = codes.size() / 2;
  for (std::size_t i = 0; i < count; ++i) {
    Type type = decode_type(codes[i]);
    if (type.kind == Type::Kind::pointer) {
      type.element = {decode_type(codes[count + i])};
      type.name =
          fmt::format("{}{}*", type.element[0].is_const ? "const " : "", type.element[0].name);
    }
    const std::size_t offset = align_up(signature.argument_bytes, type.alignment);
    signature.argument_bytes = offset + type.size;
    signature.parameters.push_back({.type = std::move(type), .offset = offset});
  }
}

void ask_nvrtc(protocol::ParseRequest request, const std::vector<KernelInfo*>& kernels) {
  request.sources.push_back({"signature_probe.cu", probe_source});
  request.name_expressions.clear();
  for (const KernelInfo* kernel : kernels) {
    const auto [name, parameters] = demangle(kernel->symbol);
    const std::string type = parameters.empty() ? "decltype(" + name + ")" : "void" + parameters;
    request.name_expressions.push_back(
        fmt::format("lanewise_probe::report<lanewise_probe::Codes<{}>::type>", type));
  }
  const auto symbols = run_nvrtc(request).symbols_by_expression;
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    decode_parameters(symbols.at(request.name_expressions[i]), kernels[i]->signature);
  }
}

}  // namespace

protocol::ParsedProgram describe_nvrtc_output(const protocol::ParseRequest& request,
                                              const NvrtcOutput& output) {
  protocol::ParsedProgram program = read_declarations(output.ptx);
  program.symbols_by_expression = output.symbols_by_expression;
  program.notes = output.notes;

  const protocol::ParsedProgram clang = ask_clang(request);
  for (VariableInfo& variable : program.variables) {
    const auto known = std::ranges::find(clang.variables, variable.name, &VariableInfo::name);
    if (known != clang.variables.end()) variable.type = known->type;
  }
  std::vector<KernelInfo*> unknown;
  for (KernelInfo& kernel : program.kernels) {
    const auto known = std::ranges::find(clang.kernels, kernel.symbol, &KernelInfo::symbol);
    if (known == clang.kernels.end()) {
      unknown.push_back(&kernel);
    } else {
      kernel.signature = known->signature;
    }
  }
  if (!unknown.empty()) ask_nvrtc(request, unknown);
  return program;
}

}  // namespace lanewise::cuda
