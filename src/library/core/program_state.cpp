#include "core/program_state.h"

#include <fmt/format.h>

#include <algorithm>

#include "cache/ask.h"
#include "cache/parse.h"
#include "core/reach.h"
#include "core/tools.h"
#include "support/nearest.h"
#include "support/settings.h"

namespace lanewise::core {
namespace {

protocol::ParseRequest make_request(const DeviceProperties& device, std::vector<Source> sources,
                                    const CompileOptions& options) {
  std::error_code no_current_directory;  // harmless until a relative path is needed
  protocol::ParseRequest request{
      .headers = options.headers,
      .options = options.flags,
      .directory = std::filesystem::current_path(no_current_directory) / options.directory,
      .name_expressions = options.name_expressions,
      .compute_capability = device.compute_capability,
      .tools = choose_tools(device, options)};
  for (Source& source : sources) {
    request.sources.push_back({std::move(source.path), std::move(source.text)});
  }
  return request;
}

protocol::KernelOrder make_order(const protocol::ParsedProgram& parsed,
                                 const protocol::KernelInfo& kernel,
                                 const LoadedVariant::Origin& origin) {
  const auto [engine, optimization, code, dispatch, hints] = origin.choices();
  return {{.code = kernel.code,
           .symbol = kernel.symbol,
           .specialization =
               parsed.is_checked ? protocol::Specialization{origin.facts.block} : origin.facts,
           .choices = code,
           .is_checked = parsed.is_checked},
          *engine,
          *optimization,
          hints.scheduling.value_or(Scheduling::standard)};
}

// Any child may use any variable, so the kernel's launches carry the addresses of them all.
void add_children(backend::Backend& backend, backend::Code& code,
                  const protocol::ParsedProgram& parsed, const protocol::KernelInfo& kernel,
                  const protocol::KernelOrder& order, const std::shared_ptr<cache::Store>& store) {
  for (const protocol::VariableInfo& variable : parsed.variables) {
    if (std::ranges::count(code.variables, variable.symbol) == 0) {
      code.variables.push_back(variable.symbol);
    }
  }
  backend.add_children(code, {kernel.signature.name, *kernel.family, order, store, code.variables,
                              kernel.signature.argument_bytes});
}

void add_unchecked(backend::Backend& backend, backend::Code& code, const Signature& signature,
                   protocol::KernelOrder order, const protocol::Specialization& facts,
                   const std::shared_ptr<cache::Store>& store) {
  order.variant.specialization = facts;
  order.variant.is_checked = false;
  order.engine = Engine::automatic;
  code.load_unchecked = [&backend, signature, order, store] {
    return backend.load(backend.compile(order, signature.name, *store).entry->bytes, signature);
  };
}

std::string without_spaces(std::string_view name) {
  std::string text(name);
  std::erase(text, ' ');
  return text;
}

// Where there is another compiler to try, Clang's errors say so.
auto with_nvrtc_hint(const DeviceState& device, auto compile) {
  try {
    return compile();
  } catch (const CompileError& error) {
    if (device.properties().kind != DeviceKind::cuda) throw;
    const std::string_view text = error.what();
    throw CompileError(fmt::format(
        "{}{}note: if NVIDIA's compiler accepts this code, try --compiler nvrtc (Compiler::nvrtc)",
        text, text.ends_with('\n') ? "" : "\n"));
  }
}

}  // namespace

ProgramState::ProgramState(DeviceState& device, std::vector<Source> sources,
                           const CompileOptions& options, std::shared_ptr<cache::Store> store)
    : device_(device),
      store_(std::move(store)),
      engine_(options.engine == Engine::native ? Engine::automatic : options.engine),
      choices_(options.choices),
      compiler_(options.compiler),
      request_(make_request(device.properties(), std::move(sources), options)),
      variables_(device),
      names_(options.name_expressions) {
  first_ = parse(request_);
  notes_ = first_->notes;
  optimization_ = first_->optimization.value_or(options.optimization);
  if (const auto store = cache(); store->recorder().is_on()) {
    store->recorder().add(request_, compiler_, {});
  }
}

ProgramState::ProgramState(DeviceState& device, std::vector<std::string> units,
                           const ProgramState* elsewhere)
    : device_(device),
      engine_(Engine::automatic),
      compiler_(Compiler::clang),
      request_{.tools = choose_tools(device.properties(), {})},
      first_(std::make_shared<protocol::ParsedProgram>(
          cache::ask(*cache(), protocol::LinkRequest{std::move(units), request_.tools}))),
      optimization_(OptimizationLevel::o3),
      variables_(device) {
  variables_.add(*first_, elsewhere ? &elsewhere->variables_ : nullptr);
  has_large_variable_ = variables_.largest_bytes() >= Reach::small_bytes;
  add_kernels(first_);
}

std::shared_ptr<const protocol::ParsedProgram> ProgramState::parse(
    const protocol::ParseRequest& request) {
  std::shared_ptr<const protocol::ParsedProgram> parsed;
  if (compiler_ == Compiler::nvrtc) {
    const std::shared_ptr program = device_.backend().compile_with_nvrtc(request, *cache());
    parsed = {program, &program->description()};
    check_same_files(*parsed);
    if (!vendor_.empty() && !parsed->variables.empty()) {
      throw UsageError(fmt::format(
          "NVRTC cannot add '{}' to a program that has variables; list it in name_expressions",
          request.name_expressions.back()));
    }
    variables_.add(program);
    vendor_.emplace(parsed.get(), program);
  } else {
    parsed = std::make_shared<protocol::ParsedProgram>(with_nvrtc_hint(
        device_, [&] { return cache::parse(*cache(), request, first_ ? nullptr : &files_); }));
    check_same_files(*parsed);
    variables_.add(*parsed);
    const std::set<std::string>& targets = parsed->function_pointers.targets;
    pointer_targets_.insert(targets.begin(), targets.end());
  }
  has_large_variable_ = variables_.largest_bytes() >= Reach::small_bytes;
  add_kernels(parsed);
  return parsed;
}

// Clang's later parses are given the first one's files, but NVRTC reads the disk.
void ProgramState::check_same_files(const protocol::ParsedProgram& later) const {
  if (!first_) return;
  for (const protocol::Input& now : later.inputs) {
    const auto then = first_->inputs.lower_bound({now.path});
    if (then == first_->inputs.end() || then->path != now.path) continue;
    const bool was_read = then->kind == protocol::Input::Kind::contents;
    if (was_read && now.kind != protocol::Input::Kind::file && now.digest != then->digest) {
      throw CompileError(fmt::format(
          "'{}' has changed since the program was compiled; compile it again, or list its template "
          "kernels in name_expressions",
          std::filesystem::path(now.path).filename().string()));
    }
  }
}

bool ProgramState::is_outdated() const { return cache::have_changed(first_->inputs, request_); }

void ProgramState::add_kernels(const std::shared_ptr<const protocol::ParsedProgram>& parsed) {
  for (const protocol::KernelInfo& info : parsed->kernels) {
    if (by_symbol_.contains(info.symbol)) continue;
    KernelState* kernel = &kernels_.emplace_back(*this, Definition{parsed, info});
    by_symbol_.emplace(info.symbol, kernel);
    const std::string name = without_spaces(info.signature.name);
    by_name_.emplace(name, kernel);
    by_expression_.emplace(fmt::format("{}#{}", info.signature.name, by_name_.count(name)), kernel);
  }
  for (const auto& [expression, symbol] : parsed->symbols_by_expression) {
    if (by_symbol_.contains(symbol)) by_expression_.emplace(expression, by_symbol_.at(symbol));
  }
}

KernelState& ProgramState::kernel(std::string_view name) {
  std::scoped_lock lock(mutex_);
  if (!find_kernel(name)) instantiate(name);
  if (KernelState* kernel = find_kernel(name)) return *kernel;
  std::vector<std::string> names;
  names.reserve(kernels_.size());
  for (const KernelState& kernel : kernels_) names.push_back(kernel.signature().name);
  throw UsageError(
      fmt::format("the program has no kernel '{}'{}", name, suggest_nearest(name, names)));
}

KernelState* ProgramState::find_kernel(std::string_view name) const {
  for (const auto* index : {&by_expression_, &by_symbol_}) {
    if (const auto found = index->find(std::string(name)); found != index->end()) {
      return found->second;
    }
  }
  const auto [first, last] = by_name_.equal_range(without_spaces(name));
  if (first == last) return nullptr;
  if (std::next(first) == last) return first->second;
  std::string choices;
  for (const auto& [symbol, kernel] : by_symbol_) {
    if (kernel->signature().name == first->second->signature().name) choices += " " + symbol;
  }
  throw UsageError(
      fmt::format("several kernels are named '{}'; ask for one by its symbol:{}", name, choices));
}

std::shared_ptr<const protocol::ParsedProgram> ProgramState::parse_again(
    std::vector<std::string> names) {
  protocol::ParseRequest request = request_;
  request.name_expressions = std::move(names);
  request.pinned_files = files_;
  return parse(request);
}

// A kernel must know every function that a pointer may lead to, also those of other instances.
void ProgramState::share_function_pointers() {
  std::shared_ptr<const protocol::ParsedProgram> whole;
  for (const auto& [symbol, kernel] : by_symbol_) {
    const protocol::FunctionPointers& known = kernel->parsed().function_pointers;
    if (!known.are_followed || known.targets == pointer_targets_) continue;
    if (!whole) whole = parse_again(names_);
    const auto info = std::ranges::find(whole->kernels, symbol, &protocol::KernelInfo::symbol);
    if (info != whole->kernels.end()) kernel->redefine({whole, *info});
  }
}

void ProgramState::instantiate(std::string_view name) {
  try {
    parse_again({std::string(name)});
    names_.emplace_back(name);
    share_function_pointers();
  } catch (const CompileError&) {
    // For a plain name, the nearest kernel helps more than Clang's word on the generated line.
    if (name.find('<') != std::string_view::npos) throw;
  }
}

std::vector<KernelState*> ProgramState::kernels() {
  std::scoped_lock lock(mutex_);
  std::vector<KernelState*> all;
  all.reserve(kernels_.size());
  for (KernelState& kernel : kernels_) all.push_back(&kernel);
  return all;
}

std::vector<Signature> ProgramState::signatures() {
  std::scoped_lock lock(mutex_);
  std::vector<Signature> signatures(kernels_.size());
  std::ranges::transform(kernels_, signatures.begin(), &KernelState::signature);
  return signatures;
}

AnyBuffer ProgramState::symbol(std::string_view name, ElementType element) {
  std::scoped_lock lock(mutex_);
  return variables_.find(name, element);
}

std::vector<Symbol> ProgramState::symbols() {
  std::scoped_lock lock(mutex_);
  return variables_.named();
}

void ProgramState::keep_for(const Symbol& variable, References references) {
  std::scoped_lock lock(mutex_);
  std::swap(referents_[variable.name], references);  // the old ones end after the lock
}

AnyBuffer ProgramState::storage(const std::string& symbol) {
  std::scoped_lock lock(mutex_);
  return variables_.storage(symbol);
}

KernelState* ProgramState::find_kernel_by_symbol(const std::string& symbol) {
  std::scoped_lock lock(mutex_);
  const auto found = by_symbol_.find(symbol);
  return found == by_symbol_.end() ? nullptr : found->second;
}

AnyBuffer ProgramState::find_variable_by_symbol(const std::string& symbol) {
  std::scoped_lock lock(mutex_);
  return variables_.find_symbol(symbol);
}

void ProgramState::reset_variables() {
  std::scoped_lock lock(mutex_);
  variables_.reset(*first_);
}

void ProgramState::drop_unusable_facts(protocol::Specialization& facts) const {
  if (compiler_ == Compiler::nvrtc) facts = {};
  if (has_large_variable_) facts.small_buffers = false;
}

void ProgramState::record(cache::ProfileRecorder& recorder, const protocol::ParsedProgram& parsed,
                          const protocol::KernelInfo& kernel,
                          const protocol::KernelOrder& order) const {
  const std::string& name = kernel.signature.name;
  const auto own = by_symbol_.find(kernel.symbol);
  if (request_.sources.empty() || own == by_symbol_.end() || &own->second->info() != &kernel) {
    return recorder.add(name, device_.properties().architecture, order);
  }
  // Warming must ask for a template's instance in the same words, to parse the same text.
  std::string lookup = kernel.symbol;
  for (const auto& [expression, symbol] : parsed.symbols_by_expression) {
    if (symbol == kernel.symbol) lookup = expression;
  }
  PlanChoices choices{order.engine, order.optimization, order.variant.choices};
  if (order.scheduling != Scheduling::standard) choices.hints.scheduling = order.scheduling;
  protocol::Specialization facts = order.variant.specialization;
  facts.large_grid = false;
  recorder.add(request_, compiler_, {{name, lookup, facts, choices}});
}

void ProgramState::precompile(const protocol::ParsedProgram& parsed,
                              const protocol::KernelInfo& kernel,
                              const LoadedVariant::Origin& origin) const {
  device_.backend().compile(make_order(parsed, kernel, origin), kernel.signature.name, *cache());
}

Listing ProgramState::list(const protocol::ParsedProgram& parsed,
                           const protocol::KernelInfo& kernel,
                           const LoadedVariant::Origin& origin) const {
  if (compiler_ == Compiler::nvrtc) throw UsageError("there is no listing of NVRTC's code");
  return device_.backend().list(make_order(parsed, kernel, origin));
}

std::unique_ptr<LoadedVariant> ProgramState::build(const protocol::ParsedProgram& parsed,
                                                   const protocol::KernelInfo& kernel,
                                                   const LoadedVariant::Origin& origin) {
  const protocol::KernelOrder order = make_order(parsed, kernel, origin);
  const auto store = cache();
  std::unique_ptr<backend::Code> code;
  if (compiler_ == Compiler::clang) {
    const auto compile = [&] {
      return device_.backend().compile(order, kernel.signature.name, *store);
    };
    const cache::Found binary =
        request_.sources.empty() ? compile() : with_nvrtc_hint(device_, compile);
    code = device_.backend().load(binary.entry->bytes, kernel.signature);
    code->info.cache_key = binary.key;
    if (kernel.family) add_children(device_.backend(), *code, parsed, kernel, order, store);
    if (parsed.is_checked && !kernel.family)
      add_unchecked(device_.backend(), *code, kernel.signature, order, origin.facts, store);
  }
  std::scoped_lock lock(mutex_);
  if (store->recorder().is_on() && origin.facts.block != protocol::Specialization::any_block) {
    // Winners belong to this cache, and a profile may warm another.
    record(store->recorder(), parsed, kernel,
           make_order(parsed, kernel, {origin.facts, origin.fixed}));
  }
  if (compiler_ == Compiler::nvrtc) code = vendor_.at(&parsed)->load(kernel);
  code->follow(origin.choices());
  return std::make_unique<LoadedVariant>(
      device_, kernel.signature, origin, std::move(code),
      [&](const std::string& symbol) { return variables_.storage(symbol); });
}

}  // namespace lanewise::core
