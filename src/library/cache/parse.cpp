#include "cache/parse.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "cache/keys.h"
#include "client/client.h"
#include "lanewise/error.h"

namespace lanewise::cache {
namespace {

namespace fs = std::filesystem;

constexpr std::array<std::string_view, 3> file_options{"-include", "-pre-include", "--pre-include"};
constexpr std::array<std::string_view, 6> folder_options{
    "-I", "-isystem", "-include-path", "--include-path", "-system-include", "--system-include"};

std::string as_root(const std::string& folder, std::vector<std::string>& roots) {
  const std::size_t index = std::ranges::find(roots, folder) - roots.begin();
  if (index == roots.size()) roots.push_back(folder);
  return protocol::root_name(index);
}

std::string under_root(const fs::path& file, std::vector<std::string>& roots) {
  return fs::path(as_root(file.parent_path(), roots)) / file.filename();
}

// An absolute path that this does not recognise stays in the key, which is safe.
void name_roots_in_options(std::vector<std::string>& words, std::vector<std::string>& roots) {
  for (auto word = words.begin(); word != words.end(); ++word) {
    const std::size_t slash = word->find('/');
    if (slash == word->npos || word->find(',') != word->npos) continue;
    std::string option = slash == 0 && word != words.begin() ? word[-1] : word->substr(0, slash);
    if (slash != 0 && option.ends_with('=')) option.pop_back();
    const std::string path = word->substr(slash);
    if (std::ranges::count(folder_options, option)) {
      word->replace(slash, path.size(), as_root(path, roots));
    } else if (std::ranges::count(file_options, option)) {
      word->replace(slash, path.size(), under_root(path, roots));
    }
  }
}

std::string with_real_paths(std::string text, const std::vector<std::string>& roots) {
  for (std::size_t index = 0; index < roots.size(); ++index) {
    const std::string name = protocol::root_name(index);
    for (std::size_t at = 0; (at = text.find(name, at)) != text.npos; at += roots[index].size()) {
      text.replace(at, name.size(), roots[index]);
    }
  }
  return text;
}

protocol::ParsedProgram run_front_end(const protocol::ParseRequest& request) {
  try {
    return protocol::run_compiler(request);
  } catch (const CompileError& error) {
    throw CompileError(with_real_paths(error.what(), request.roots));
  }
}

}  // namespace

std::string remove_places(protocol::ParseRequest& request) {
  for (protocol::Source& source : request.sources) {
    if (source.path.starts_with('/')) source.path = under_root(source.path, request.roots);
  }
  name_roots_in_options(request.options, request.roots);
  protocol::ParseRequest placeless = request;
  // These two name files in full.
  if (!request.tools.debug && !request.tools.cover) placeless.directory.clear();
  placeless.roots.clear();
  placeless.pinned_files.clear();
  return protocol::encode(placeless);
}

CacheMetadata describe_program(const protocol::ParsedProgram& program, CacheFormat format,
                               int compute_capability) {
  const char* prefix = format == CacheFormat::ir ? "compute" : "sm";
  CacheMetadata metadata{.target = fmt::format("{}_{}", prefix, compute_capability),
                         .format = format};
  for (const auto& kernel : program.kernels) metadata.kernels.push_back(kernel.signature.name);
  return metadata;
}

protocol::ParsedProgram parse(Store& store, protocol::ParseRequest request,
                              protocol::Files* files) {
  const CacheKey key = make_key({"parse", remove_places(request)});
  protocol::ParsedProgram program;
  store.obtain(
      key,
      [&] {
        program = run_front_end(request);
        return CacheEntry{protocol::encode(program),
                          describe_program(program, CacheFormat::ir, request.compute_capability)};
      },
      [&](const CacheEntry& entry) {
        program = protocol::decode<protocol::ParsedProgram>(entry.bytes);
        protocol::DiskView disk(request);
        auto changes = find_changes(program.inputs, disk);
        if (files) *files = std::move(disk).take_files();
        return changes;
      });
  program.notes = with_real_paths(std::move(program.notes), request.roots);
  return program;
}

bool have_changed(const protocol::Inputs& inputs, protocol::ParseRequest request) {
  if (inputs.empty()) return false;
  remove_places(request);
  request.roots.emplace_back(".");  // where NVRTC looks last
  protocol::DiskView disk(request);
  return find_changes(inputs, disk).has_value();
}

}  // namespace lanewise::cache
