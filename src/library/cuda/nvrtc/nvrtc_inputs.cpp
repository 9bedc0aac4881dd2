#include "cuda/nvrtc/nvrtc_inputs.h"

#include <set>
#include <vector>

#include "cuda/driver/toolkit.h"
#include "cuda/nvrtc/nvrtc_options.h"

namespace lanewise::cuda {
namespace {

namespace fs = std::filesystem;
using Kind = protocol::Input::Kind;

std::string_view trim_start(std::string_view text, std::string_view letters) {
  return text.substr(std::min(text.find_first_not_of(letters), text.size()));
}

bool is_directive(std::string_view text, std::size_t keyword) {
  const std::size_t before = text.substr(0, keyword).find_last_not_of(" \t");
  return before != text.npos && text[before] == '#';
}

class Scanner {
 public:
  explicit Scanner(const protocol::ParseRequest& request) : request_(request), disk_(request) {
    protocol::ParseRequest relative = request;
    relative.directory.clear();
    std::vector<std::string> forced;
    for (const std::string& flag : nvrtc_options(relative).flags) {
      if (flag.starts_with("-I")) folders_.emplace_back(flag.substr(2));
      if (flag.starts_with("--pre-include=")) forced.push_back(flag.substr(flag.find('=') + 1));
    }
    folders_.emplace_back(protocol::root_name(request.roots.size() - 1));
    for (const std::string& name : forced) seek(name, "");
    for (const auto& [path, text] : request.sources) scan(text, path);
    for (const auto& [name, text] : request.headers) scan(text, name);
  }

  protocol::Inputs inputs() const {
    protocol::Inputs all = disk_.inputs();
    for (const fs::path& file : with_computed_names_) all.insert({file, Kind::other});
    return all;
  }

 private:
  void scan(std::string_view text, const fs::path& file) {
    constexpr std::string_view keyword = "include";
    for (std::size_t at = text.find(keyword); at != text.npos; at = text.find(keyword, at + 1)) {
      const bool is_test = text.substr(0, at).ends_with("__has_");
      if (!is_test && !is_directive(text, at)) continue;
      std::string_view rest = text.substr(at + keyword.size());
      if (rest.starts_with("_next")) rest.remove_prefix(5);
      rest = trim_start(rest, " \t(");
      if (rest.starts_with('"') || rest.starts_with('<')) {
        seek(rest.substr(1, rest.find_first_of("\">\n", 1) - 1), file.parent_path());
      } else if (!is_test && !is_nvidias(file)) {
        with_computed_names_.insert(file);
      }
    }
  }

  void seek(std::string_view name, const fs::path& beside) {
    visit(beside / name);
    for (const fs::path& folder : folders_) visit(folder / name);
  }

  void visit(const fs::path& path) {
    if (!visited_.insert(path).second) return;
    if (disk_.look(path, /*needs_contents=*/false).kind != Kind::file) return;
    const std::string& text = disk_.look(path, /*needs_contents=*/true).contents;
    const fs::path place = protocol::resolve(path.string(), request_.directory, request_.roots);
    // A file in a cycle has endlessly many spellings.
    std::error_code gone;
    const fs::path identity = fs::canonical(place.parent_path(), gone) / place.filename();
    if (scanned_.insert(identity).second) scan(text, path);
  }

  bool is_nvidias(const fs::path& file) const {
    return !toolkit_headers_.empty() && file.string().starts_with(toolkit_headers_.string());
  }

  const protocol::ParseRequest& request_;
  protocol::DiskView disk_;
  const fs::path toolkit_headers_ = find_toolkit_headers();
  std::vector<fs::path> folders_;
  std::set<fs::path> visited_, scanned_, with_computed_names_;
};

}  // namespace

protocol::Inputs find_nvrtc_inputs(const protocol::ParseRequest& request) {
  return Scanner(request).inputs();
}

}  // namespace lanewise::cuda
