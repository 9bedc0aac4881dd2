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
  for (const auto& [name, view] : job.views) {
    if (observed.contains(name)) observed.insert(view.buffer);
  }
  return observed;
}

// The buffers that a texture or a surface may come to view, which so need memory from the start.
std::set<std::string> find_viewed(const Job& job) {
  std::set<std::string> viewed;
  if (job.views.empty()) return viewed;
  for (const auto& [name, view] : job.views) viewed.insert(view.buffer);
  for (const auto& [name, origin] : trace_swaps(job.steps)) viewed.insert(name);
  return viewed;
}

DeviceBuffer create_buffer(const JobBuffer& buffer, const Device& device) {
  const auto& [layout, file, value] = buffer.contents;
  if (!buffer.texels.is_array) {
    return {file ? device.upload_bytes(read_npy(*file).data) : device.zero_bytes(layout.bytes()),
            layout.type()};
  }
  const TextureArray array(device, element_type(layout.type()), buffer.texture_shape());
  if (file) array.write_bytes(read_npy(*file).data);
  return {array.reinterpret({}), layout.type(), array};
}

std::uint64_t to_table_entry(const Value& item, const DeviceBuffers& buffers) {
  const Argument argument = to_argument(item, buffers);
  if (std::holds_alternative<Argument::Address>(argument.value())) return 0;
  if (const auto* texture = std::get_if<AnyTexture>(&argument.value())) return texture->handle();
  const DeviceBuffer buffer = to_buffer(item, buffers);
  if (buffer.array) item.place.fail("an array has no address; name a texture or a surface of it");
  return reinterpret_cast<std::uintptr_t>(buffer.bytes.address());
}

void write_pointers(const Value& list, const AnyBuffer& table, const DeviceBuffers& buffers) {
  std::vector<std::uint64_t> entries;
  for (const Value& item : std::get<Value::List>(list.data)) {
    entries.push_back(to_table_entry(item, buffers));
  }
  table.write_bytes(std::as_bytes(std::span(entries)));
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
  const std::set<std::string> viewed = find_viewed(job);
  DeviceBuffers buffers;
  const auto add = [&](const std::string& name, const DeviceBuffer& buffer, const Layout& layout) {
    buffers.emplace(name, buffer);
    graph.label(buffer.bytes, name, layout.bytes() == 0 ? Dimensions() : layout.shape());
  };
  for (const auto& [name, buffer] : job.buffers) {
    const auto& [layout, file, value] = buffer.contents;
    const bool is_scratch = allow_scratch && !observed.contains(name);
    const auto create = [&]() -> DeviceBuffer {
      if (is_scratch && !file && !value && !buffer.texels.is_array && !viewed.contains(name)) {
        return {graph.scratch(layout.bytes()), layout.type()};
      }
      DeviceBuffer created = create_buffer(buffer, graph.device());
      if (is_scratch) graph.treat_as_scratch(created.bytes);
      return created;
    };
    add(name, buffer.place.blame(fmt::format("buffer '{}'", name), create), layout);
  }
  for (const auto& [name, symbol] : job.symbols) {
    const Layout& layout = symbol.contents.layout;
    add(name, {find_symbol(name, symbol, program), layout.type()}, layout);
  }
  for (const auto& [name, view] : job.views) {
    buffers[name].view =
        std::make_shared<DeviceView>(name, view, job.buffers.at(view.buffer).texture_shape());
    buffers[name].view->over(buffers.at(view.buffer));  // a fault shows even if nothing uses it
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
