#include "fusion/model/node.h"

#include <cstring>

#include "fusion/model/transfer_kernel.h"
#include "passes/load_kernel.h"

namespace lanewise::fusion {
namespace {

using namespace llvm;
using protocol::Address;

// Atomic updates of one kind give the same result in any order, or are allowed not to.
bool commute(const Touch& a, const Touch& b) {
  const auto* first = dyn_cast<AtomicRMWInst>(&a.instruction());
  const auto* second = dyn_cast<AtomicRMWInst>(&b.instruction());
  return first && second && first->use_empty() && second->use_empty() &&
         first->getType() == second->getType() && first->getOperation() == second->getOperation() &&
         first->getOperation() != AtomicRMWInst::Xchg;
}

void use_space(Node& node, const analysis::ElementSpace& space) {
  node.space = &space;
  node.operations = space.operations;
  for (Touch& touch : node.touches) {
    const analysis::ElementSite& site = space.sites[touch.site - node.analysis->sites.data()];
    touch.by_element.reset();
    if (site.stripe) touch.by_element = *site.stripe + node.addresses[touch.input]->offset;
    touch.in_map = &site;
  }
}

bool has_independent_elements(const Node& node) {
  for (const Touch& write : node.touches) {
    if (!write.writes) continue;
    for (const Touch& other : node.touches) {
      if (write.range.overlaps(other.range) && !commute(write, other) &&
          !meet_in_one_unit(write.by_element, other.by_element)) {
        return false;
      }
    }
  }
  return true;
}

void choose_space(Node& node) {
  if (node.obstacle) return;
  if (node.analysis->by_iteration) {
    use_space(node, *node.analysis->by_iteration);
    if (has_independent_elements(node)) return;
    node.space = nullptr;
  }
  if (node.analysis->by_thread) use_space(node, *node.analysis->by_thread);
}

// Whether a pointer may only happen to lie in its allocation, as `p - first` or another's end does.
bool may_belong_elsewhere(const analysis::Site& site, const Address& pointer, std::int64_t size) {
  if (site.extent) {
    const Stripe extent = *site.extent + pointer.offset;
    if (extent.begin >= 0 && extent.end <= size) return false;
    if (extent.end <= 0 || extent.begin >= size) return true;
  }
  const auto goes_down = [](const analysis::Affine::Term& term) { return term.coefficient < 0; };
  return pointer.offset != 0 ||
         (site.offset && !site.offset->terms.empty() && all_of(site.offset->terms, goes_down) &&
          site.offset->constant < 0);
}

bool cuts_a_pointer(const protocol::PackedArguments& arguments, const Input& input) {
  return std::ranges::any_of(
      std::array{input.place, input.place + input.size}, [&](std::uint32_t cut) {
        const auto next = arguments.pointers.lower_bound(cut);
        return next != arguments.pointers.begin() && cut < std::prev(next)->first + sizeof(void*);
      });
}

// Returns false for a handle that was given as a number.
bool add_texture_touch(Node& node, const analysis::Site& site, unsigned input) {
  constexpr double usual_texel_bytes = 4;
  const auto& textures = node.launch.arguments.textures;
  const auto found = textures.find(node.code->inputs[input].place);
  if (found == textures.end()) return false;
  node.touches.push_back({&node, &site, input, found->second.memory, site.access->reads,
                          site.access->writes, site.executions * usual_texel_bytes});
  node.touches.back().is_through_texture = true;
  return true;
}

void add_bare_touches(Node& node, const protocol::Footprint& footprint) {
  node.obstacle = Obstacle{"it has no code that Lanewise can read"};
  node.reads_anywhere = footprint.reads_anywhere;
  node.writes_anywhere = footprint.writes_anywhere;
  for (const bool writes : {false, true}) {
    for (const ByteRange& range : writes ? footprint.writes : footprint.reads) {
      if (range.size() <= 0) continue;
      node.touches.push_back({.node = &node,
                              .range = range,
                              .reads = !writes,
                              .writes = writes,
                              .bytes = static_cast<double>(range.size())});
    }
  }
}

}  // namespace

std::optional<std::int64_t> constant_integer(const protocol::PackedArguments& argument) {
  const std::size_t size = argument.bytes.size();
  if (!argument.pointers.empty() || !argument.run_time.empty() || size == 0 || size > 8) {
    return std::nullopt;
  }
  std::uint64_t bits = 0;
  std::memcpy(&bits, argument.bytes.data(), size);
  return SignExtend64(bits, 8 * size);
}

LaunchAnalysis::LaunchAnalysis(const KernelCode& code, const analysis::LaunchValues& values)
    : forms(*code.summary, values), sites(find_sites(forms)), operations(count_operations(forms)) {}

protocol::PackedArguments Node::argument(unsigned input) const {
  const std::uint32_t begin = code->inputs[input].place;
  const std::uint32_t end = begin + code->inputs[input].size;
  const protocol::PackedArguments& all = launch.arguments;
  protocol::PackedArguments part{.bytes = all.bytes.substr(begin, end - begin)};
  for (const auto& [place, address] :
       make_range(all.pointers.lower_bound(begin), all.pointers.lower_bound(end))) {
    part.pointers[place - begin] = address;
  }
  for (const auto& [place, texture] :
       make_range(all.textures.lower_bound(begin), all.textures.lower_bound(end))) {
    part.textures[place - begin] = texture;
  }
  for (const auto& [place, bytes] : all.run_time) {
    const std::uint32_t first = std::max(place, begin);
    const std::uint32_t last = std::min(place + bytes.size, end);
    if (first >= last) continue;
    part.run_time[first - begin] = {bytes.value, bytes.offset + first - place, last - first};
  }
  return part;
}

Graph::Graph(LLVMContext& context, const protocol::GraphDescription& description, bool find_maps)
    : context_(context),
      description_(description),
      find_maps_(find_maps),
      element_bytes_(description.allocations.size()),
      nodes_(description.nodes.size()) {
  for (const auto [index, node, given] : enumerate(nodes_, description.nodes)) {
    node.index = index;
    if (const auto* launch = std::get_if<protocol::LaunchNode>(&given)) {
      node.launch = *launch;
      const protocol::GraphKernel& kernel = description.kernels.at(launch->kernel);
      bind(node, code_for(*launch), &description.programs[kernel.program]);
    } else if (const auto* footprint = std::get_if<protocol::Footprint>(&given)) {
      add_bare_touches(node, *footprint);
    }
  }
  // Last, since they copy in the units in which the launches use the memory.
  for (const auto [node, given] : zip(nodes_, description.nodes)) {
    if (!node.code && !node.obstacle) add_transfer(node, given);
  }
}

const KernelCode& Graph::code_for(const protocol::LaunchNode& launch) {
  std::deque<Version>& versions = kernels_[launch.kernel];
  const auto pointers_of = [&](const KernelCode& code) {
    std::vector<Pointer> pointers;
    for (const auto [input, parameter] : zip_first(code.inputs, code.function().args())) {
      if (!parameter.getType()->isPointerTy() || input.by_value || !input.variable.empty())
        continue;
      pointers.push_back(launch.arguments.pointers.contains(input.place) ? Pointer::buffer
                         : is_null(launch.arguments, input.place)        ? Pointer::null
                                                                         : Pointer::unknown);
    }
    return pointers;
  };
  for (const auto& [code, pointers] : versions) {
    if (pointers_of(code) == pointers) return code;
  }
  const auto& [program, symbol, bitcode, constants] = description_.kernels.at(launch.kernel);
  Version& version = versions.emplace_back(KernelCode(
      passes::load_kernel(context_, bitcode, symbol), symbol, constants, &launch.arguments));
  version.pointers = pointers_of(version.code);
  return version.code;
}

void Graph::bind(Node& node, const KernelCode& code, const protocol::GraphProgram* program) {
  node.code = &code;
  node.obstacle = code.summary->obstacle;
  if (code.instruction_count > max_instructions || code.summary->accesses.size() > max_accesses) {
    node.obstacle =
        Obstacle{"it is too large",
                 code.summary->accesses.empty() ? "" : code.summary->accesses.front().line};
  }
  node.reads_anywhere = node.writes_anywhere = code.summary->touches_anything;
  analysis::LaunchValues values{to_array(node.launch.grid), to_array(node.launch.block)};
  for (const auto [index, input] : enumerate(code.inputs)) {
    const llvm::Type* type = code.function().getArg(index)->getType();
    std::optional<Address>& address = node.addresses.emplace_back();
    std::optional<std::int64_t>& value = values.inputs.emplace_back();
    if (!input.variable.empty()) {
      address = Address{program->variables.at(input.variable)};
    } else if (!input.by_value && (type->isPointerTy() || type->isIntegerTy())) {
      const protocol::PackedArguments argument = node.argument(index);
      value = constant_integer(argument);
      if (type->isPointerTy() && argument.pointers.contains(0)) address = argument.pointers.at(0);
      if (type->isPointerTy() && value != 0) value.reset();
    }
    if (address) value = 1;
    if (cuts_a_pointer(node.launch.arguments, input)) node.obstacle = {"it takes a pointer apart"};
  }

  const auto [entry, is_new] = analyses_.try_emplace({&code, values}, code, values);
  LaunchAnalysis& analysis = entry->second;
  if (is_new && find_maps_ && !node.obstacle) {
    analysis.by_iteration = find_element_space(analysis.forms, analysis.sites, true);
    analysis.by_thread = find_element_space(analysis.forms, analysis.sites, false);
  }
  node.analysis = &analysis;
  node.operations = analysis.operations;
  node.instruction_count = code.instruction_count;
  add_touches(node);
  choose_space(node);
  for (const Touch& touch : node.touches) {
    std::int64_t& usual = element_bytes_[touch.range.allocation];
    if (usual == 0 && touch.site->cover) usual = touch.site->cover->stride;
    if (usual == 0 && touch.by_element) usual = touch.by_element->stride;
  }
}

void Graph::add_touches(Node& node) const {
  for (const analysis::Site& site : node.analysis->sites) {
    const analysis::MemoryAccess& access = *site.access;
    bool is_anywhere = access.is_anywhere;
    for (const unsigned input : access.inputs) {
      if (access.is_through_texture) {
        is_anywhere |= !add_texture_touch(node, site, input);
        continue;
      }
      const std::optional<Address>& base = node.addresses[input];
      if (!base) {
        is_anywhere |= !node.analysis->forms.values().inputs[input].has_value();
        continue;
      }
      const std::int64_t size = allocations().at(base->allocation).bytes;
      is_anywhere |= description_.has_raw_pointers && may_belong_elsewhere(site, *base, size);
      Touch touch{&node, &site, input, {base->allocation, 0, size}, access.reads, access.writes};
      touch.bytes = access.size > 0 ? site.executions * access.size : size;
      if (site.extent) {
        const Stripe extent = *site.extent + base->offset;
        const ByteRange inside{base->allocation, std::max<std::int64_t>(extent.begin, 0),
                               std::min(extent.end, size)};
        if (inside.size() > 0) touch.range = inside;
      }
      if (site.by_block) touch.by_block = *site.by_block + base->offset;
      if (size > 0) node.touches.push_back(touch);
    }
    if (!is_anywhere) continue;
    node.reads_anywhere |= access.reads;
    node.writes_anywhere |= access.writes;
    if (!node.obstacle) node.obstacle = {"it uses an address that is not a buffer's", access.line};
  }
}

void Graph::add_transfer(Node& node, const protocol::GraphNode& transfer) {
  const auto* copy = std::get_if<protocol::CopyNode>(&transfer);
  const auto* fill = std::get_if<protocol::FillNode>(&transfer);
  const Address to = copy ? copy->to : fill->to;
  const Address from = copy ? copy->from : to;
  const std::int64_t bytes = copy ? copy->bytes : fill->bytes;
  std::int64_t unit = element_bytes_.at(to.allocation);
  if (unit <= 0) unit = element_bytes_.at(from.allocation);
  unit = std::gcd(unit > 0 ? std::gcd(unit, 16) : 4, bytes);
  if (fill) unit = std::lcm<std::int64_t>(unit, fill->pattern.size());
  std::int64_t alignment = 16;
  for (const Address& side : {to, from}) {
    alignment =
        std::gcd(std::gcd(alignment, side.offset), allocations()[side.allocation].alignment);
  }
  if (copy || alignment % std::ssize(fill->pattern) == 0) unit = std::gcd(unit, alignment);

  const ByteRange written{to.allocation, to.offset, to.offset + bytes};
  const ByteRange read{from.allocation, from.offset, from.offset + (copy ? bytes : 0)};
  if (bytes == 0 || alignment % unit != 0 || (copy && read.overlaps(written))) {
    add_bare_touches(node, {{read}, {written}});
    node.obstacle = Obstacle{"it does not move aligned elements between separate places"};
    return;
  }
  const std::pair key(copy != nullptr, unit);
  if (!transfer_kernels_.contains(key)) {
    transfer_kernels_.try_emplace(key, transfer_kernel(context_, copy, unit),
                                  copy ? "copy" : "fill");
  }
  node.is_transfer = true;
  node.launch = transfer_launch(transfer, unit);
  bind(node, transfer_kernels_.at(key), nullptr);
}

}  // namespace lanewise::fusion
