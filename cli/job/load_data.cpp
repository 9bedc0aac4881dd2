#include "job/load_data.h"

#include <set>

#include "io/npy.h"
#include "job/add_steps.h"

namespace lanewise::cli {
namespace {

void collect_strings(const Value& value, std::set<std::string>& strings) {
  if (const auto* text = std::get_if<std::string>(&value.data)) strings.insert(*text);
  if (const auto* list = std::get_if<Value::List>(&value.data)) {
    for (const Value& item : *list) collect_strings(item, strings);
  }
  if (const auto* table = std::get_if<Value::Table>(&value.data)) {
    for (const Value::Member& member : *table) collect_strings(member.value, strings);
  }
}

// The buffers that end up as results, or that other memory points to, by their first names.
std::set<std::string> find_observed(const Job& job) {
  std::set<std::string> observed;
  const auto origins = trace_swaps(job.steps);
  for (const auto& [name, buffer] : job.buffers) {
    if (buffer.is_result()) observed.insert(origins.contains(name) ? origins.at(name) : name);
  }
  for (const auto* buffers : {&job.buffers, &job.symbols}) {
    for (const auto& [name, buffer] : *buffers) {
      if (buffer.contents.value) collect_strings(*buffer.contents.value, observed);
    }
  }
  return observed;
}

AnyBuffer create_buffer(const Contents& contents, bool is_scratch, Graph& graph) {
  if (is_scratch && !contents.file && !contents.value)
    return graph.scratch(contents.layout.bytes());
  const Device device = graph.device();
  AnyBuffer buffer = contents.file ? device.upload_bytes(read_npy(*contents.file).data)
                                   : device.zero_bytes(contents.layout.bytes());
  if (is_scratch) graph.treat_as_scratch(buffer);
  return buffer;
}

void write_pointers(const Value& list, const AnyBuffer& table, const DeviceBuffers& buffers) {
  std::vector<const void*> pointers;
  for (const Value& item : std::get<Value::List>(list.data)) {
    const bool is_null =
        std::holds_alternative<Argument::Address>(to_argument(item, buffers).value());
    pointers.push_back(is_null ? nullptr : to_buffer(item, buffers).bytes.address());
  }
  table.write_bytes(std::as_bytes(std::span(pointers)));
}

AnyBuffer find_symbol(const std::string& name, const JobBuffer& symbol, const Program& program) {
  const Layout& layout = symbol.contents.layout;
  AnyBuffer storage = symbol.place.blame("", [&] { return program.symbol(name); });
  if (storage.size_bytes() < layout.bytes()) {
    symbol.place.fail("symbol '{}' holds {} bytes, but {} has {}", name, storage.size_bytes(),
                      layout.to_string(), layout.bytes());
  }
  return layout.bytes() == 0 ? storage : storage.slice(0, layout.bytes());
}

void write_symbol(const std::string& name, const JobBuffer& symbol, const Program& program,
                  const DeviceBuffers& buffers) {
  const auto& [layout, file, value] = symbol.contents;
  if (value) {
    const Argument argument = to_argument(*value, buffers);
    symbol.place.blame("", [&] { program.write_symbol(name, argument); });
  } else if (file || !symbol.is_result()) {
    symbol.place.blame("", [&] {
      const Array array = file ? read_npy(*file) : Array(layout);
      program.symbol(name).slice(0, layout.bytes()).write_bytes(array.data);
    });
  }
}

}  // namespace

DeviceBuffers load_data(const Job& job, const Program& program, Graph& graph, bool allow_scratch) {
  const std::set<std::string> observed = find_observed(job);
  DeviceBuffers buffers;
  const auto add = [&](const std::string& name, const AnyBuffer& bytes, const Layout& layout) {
    buffers.emplace(name, DeviceBuffer{bytes, layout.type()});
    graph.label(bytes, name, layout.bytes() == 0 ? Dimensions() : layout.shape());
  };
  for (const auto& [name, buffer] : job.buffers) {
    const bool is_scratch = allow_scratch && !observed.contains(name);
    const auto create = [&] { return create_buffer(buffer.contents, is_scratch, graph); };
    add(name, buffer.place.blame(fmt::format("buffer '{}'", name), create), buffer.contents.layout);
  }
  for (const auto& [name, symbol] : job.symbols) {
    add(name, find_symbol(name, symbol, program), symbol.contents.layout);
  }
  // Afterwards, because a pointer may lead to any of them.
  for (const auto& [name, buffer] : job.buffers) {
    if (const auto& list = buffer.contents.value)
      write_pointers(*list, buffers.at(name).bytes, buffers);
  }
  for (const auto& [name, symbol] : job.symbols) write_symbol(name, symbol, program, buffers);
  return buffers;
}

}  // namespace lanewise::cli
