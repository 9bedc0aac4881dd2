// A profile as JSON. Later releases must read it, so only add keys, and give each a default.

#include "lanewise/profile.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <nlohmann/json.hpp>

#include "cache/keys.h"
#include "cache/workload.h"
#include "lanewise/error.h"
#include "support/files.h"
#include "support/read_file.h"

namespace lanewise {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;
using cache::Workload;

constexpr int format_version = 1;

// JSON holds only UTF-8. Other bytes, such as IR or a source in Latin-1, are written in hex.
Json pack(const std::string& bytes) try {
  std::ignore = Json(bytes).dump();
  return bytes;
} catch (const Json::type_error&) {
  std::string digits;
  for (const unsigned char byte : bytes) fmt::format_to(std::back_inserter(digits), "{:02x}", byte);
  return {{"hex", digits}};
}

std::string unpack(const Json& json) {
  if (!json.is_object()) return json;
  const std::string digits = json.at("hex");
  std::string bytes;
  for (std::size_t at = 0; at < digits.size(); at += 2) {
    bytes += static_cast<char>(std::stoi(digits.substr(at, 2), nullptr, 16));
  }
  return bytes;
}

Json pack_each(const auto& items, auto pack_one) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(pack_one(item));
  return list;
}

auto unpack_each(const Json& list, auto unpack_one) {
  std::vector<decltype(unpack_one(list))> items;
  for (const Json& item : list.get_ref<const Json::array_t&>()) items.push_back(unpack_one(item));
  return items;
}

Json pack_kernel(const cache::KernelUse& kernel) {
  const auto& [block, small_buffers, aligned, disjoint, large_grid, textures] = kernel.facts;
  Json json{{"name", pack(kernel.name)},
            {"lookup", pack(kernel.lookup)},
            {"block", {block.x, block.y, block.z}},
            {"small_buffers", small_buffers},
            {"aligned", aligned},
            {"disjoint", disjoint},
            {"choices", kernel.choices.to_string()}};
  for (const auto [place, format] : textures) json["textures"].push_back({place, format});
  return json;
}

cache::KernelUse unpack_kernel(const Json& json) {
  const Json& block = json.at("block");
  if (!std::all_of(block.begin(), block.end(), std::mem_fn(&Json::is_number_integer))) {
    throw UsageError("a block's extents must be integers");
  }
  const auto [x, y, z] = block.get<std::array<std::int64_t, 3>>();
  protocol::Specialization facts{
      {x, y, z}, json.at("small_buffers"), json.at("aligned"), json.at("disjoint")};
  facts.textures = unpack_each(json.value("textures", Json::array()), [](const Json& texture) {
    return protocol::TextureFact{texture.at(0), texture.at(1)};
  });
  return {unpack(json.at("name")), unpack(json.at("lookup")), facts,
          PlanChoices::parse(json.at("choices").get<std::string>())};
}

// The directory is relative to the profile's, so that the two can move together.
Json pack_program(const cache::ProgramUse& program, const fs::path& folder) {
  const CompileOptions& options = program.options;
  const auto pack_source = [&](const Source& source) {
    return Json{{"path", pack(source.path)},
                {"is_file", program.files.contains(source.path)},
                {"text", pack(source.text)}};
  };
  const auto pack_header = [](const auto& header) {
    return Json{{"name", pack(header.first)}, {"text", pack(header.second)}};
  };
  std::error_code unreachable;
  return {{"directory", pack(fs::proximate(options.directory, folder, unreachable))},
          {"sources", pack_each(program.sources, pack_source)},
          {"headers", pack_each(options.headers, pack_header)},
          {"flags", pack_each(options.flags, pack)},
          {"name_expressions", pack_each(options.name_expressions, pack)},
          {"compiler", options.compiler == Compiler::nvrtc ? "nvrtc" : "clang"},
          {"kernels", pack_each(program.kernels, pack_kernel)}};
}

cache::ProgramUse unpack_program(const Json& json, const fs::path& folder) {
  cache::ProgramUse program{
      .options = {.flags = unpack_each(json.at("flags"), unpack),
                  .name_expressions = unpack_each(json.at("name_expressions"), unpack),
                  .directory = folder / unpack(json.at("directory")),
                  .compiler = json.at("compiler") == "nvrtc" ? Compiler::nvrtc : Compiler::clang},
      .kernels = unpack_each(json.at("kernels"), unpack_kernel)};
  for (const Json& source : json.at("sources")) {
    program.sources.push_back({unpack(source.at("path")), unpack(source.at("text"))});
    if (source.at("is_file")) program.files.insert(program.sources.back().path);
  }
  for (const Json& header : json.at("headers")) {
    program.options.headers[unpack(header.at("name"))] = unpack(header.at("text"));
  }
  return program;
}

Json pack_graphs(const Workload& workload) {
  const auto pack_question = [](const cache::Question& question) {
    return Json{{"type", question.type}, {"bytes", pack(question.bytes)}};
  };
  const auto pack_generated = [](const cache::GeneratedKernel& kernel) {
    return Json{{"name", pack(kernel.name)},
                {"architecture", kernel.architecture},
                {"order", pack(kernel.order)}};
  };
  return {{"questions", pack_each(workload.questions, pack_question)},
          {"kernels", pack_each(workload.generated, pack_generated)}};
}

// The compiler trusts its IR, so this is used only if it is unchanged and from this very build.
std::string seal(const Json& graphs) { return cache::make_key({graphs.dump()}).to_string(); }

void unpack_graphs(const Json& json, Workload& workload) {
  for (const Json& question : json.at("questions")) {
    workload.questions.insert({question.at("type"), unpack(question.at("bytes"))});
  }
  for (const Json& kernel : json.at("kernels")) {
    workload.generated.insert(
        {unpack(kernel.at("name")), kernel.at("architecture"), unpack(kernel.at("order"))});
  }
}

Workload unpack_workload(const Json& json, const fs::path& folder) {
  if (json.at("lanewise_profile") > format_version) throw UsageError("a later release wrote it");
  Workload workload{unpack_each(
      json.at("programs"), [&](const Json& program) { return unpack_program(program, folder); })};
  const Json& graphs = json.at("graphs");
  if (json.at("graphs_seal") == seal(graphs)) {
    unpack_graphs(graphs, workload);
  } else {
    workload.has_lost_graphs = graphs != pack_graphs({});
  }
  return workload;
}

}  // namespace

Profile Profile::load(const fs::path& file) {
  const std::string text = read_file(file);
  try {
    const auto shallow = [](int depth, auto, auto&) {
      return depth < 16 ? true : throw UsageError("it is nested too deeply");
    };
    return Profile(std::make_shared<Workload>(
        unpack_workload(Json::parse(text, shallow), fs::absolute(file).parent_path())));
  } catch (const std::exception& error) {
    throw UsageError(fmt::format("'{}' is not a profile: {}", file.string(), error.what()));
  }
}

void Profile::save(const fs::path& file) const {
  const fs::path folder = fs::absolute(file).parent_path();
  const Json graphs = pack_graphs(*state_);
  const Json json{
      {"lanewise_profile", format_version},
      {"programs", pack_each(state_->programs,
                             [&](const auto& program) { return pack_program(program, folder); })},
      {"graphs", graphs},
      {"graphs_seal", seal(graphs)}};
  write_text(file, json.dump(2) + '\n');
}

std::vector<std::string> Profile::kernels() const {
  std::vector<std::string> names;
  for (const cache::ProgramUse& program : state_->programs) {
    for (const cache::KernelUse& kernel : program.kernels) names.push_back(kernel.name);
  }
  for (const cache::GeneratedKernel& kernel : state_->generated) names.push_back(kernel.name);
  return names;
}

}  // namespace lanewise
