#include "protocol/inputs.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <fstream>
#include <sstream>

#include "protocol/parse.h"
#include "support/digest.h"
#include "support/read_file.h"

namespace lanewise::protocol {

namespace fs = std::filesystem;

namespace {

FileState probe(const fs::path& place) {
  struct stat found{};
  if (stat(place.c_str(), &found) != 0) return {.error = errno};
  using enum Input::Kind;
  return {.kind = S_ISDIR(found.st_mode)   ? folder
                  : S_ISREG(found.st_mode) ? file
                                           : other,
          .identity = {found.st_dev, found.st_ino},
          .size = static_cast<std::uint64_t>(found.st_size)};
}

}  // namespace

std::string root_name(std::size_t index) { return fmt::format("/<root{}>", index); }

fs::path resolve(std::string_view path, const std::string& directory,
                 std::span<const std::string> roots) {
  for (std::size_t index = 0; index < roots.size(); ++index) {
    const std::string name = root_name(index);
    if (path.starts_with(name)) return roots[index] + std::string(path.substr(name.size()));
  }
  return fs::path(directory) / path;
}

const FileState& DiskView::look(const std::string& path, bool needs_contents) {
  using enum Input::Kind;
  const auto place = [&] { return resolve(path, request_.directory, request_.roots); };
  const auto [entry, is_new] = seen_.try_emplace(path);
  FileState& state = entry->second;
  if (is_new) {
    const auto pinned = request_.pinned_files.find(path);
    state = pinned == request_.pinned_files.end() ? probe(place()) : pinned->second;
  }
  if (!needs_contents || state.error != 0 || (state.kind != file && state.kind != other)) {
    return state;
  }
  if (state.size > max_source_bytes) {
    state.error = EFBIG;
    return state;
  }
  if (state.kind == other) streams_.insert(path);
  const std::ifstream stream(place(), std::ios::binary);
  if (!stream) {
    state.error = errno;
    state.kind = other;
    return state;
  }
  std::ostringstream bytes;
  bytes << stream.rdbuf();
  state.contents = std::move(bytes).str();
  state.size = state.contents.size();
  state.kind = contents;
  return state;
}

Inputs DiskView::inputs() const {
  Inputs inputs;
  std::map<decltype(FileState::identity), std::string> first_paths;
  for (const auto& [path, state] : seen_) {
    Input input{path, streams_.contains(path) ? Input::Kind::other : state.kind};
    if (input.kind == Input::Kind::contents) input.digest = digest(state.contents);
    if (input.kind == Input::Kind::contents || input.kind == Input::Kind::file) {
      input.same_as = first_paths.try_emplace(state.identity, path).first->second;
    }
    inputs.insert(std::move(input));
  }
  return inputs;
}

}  // namespace lanewise::protocol
