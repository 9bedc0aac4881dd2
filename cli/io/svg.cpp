#include "io/svg.h"

#include <fmt/format.h>

#include "io/process.h"
#include "lanewise/error.h"
#include "support/files.h"

namespace lanewise::cli {

std::string draw_svg(std::string_view dot) {
  const TemporaryFolder folder;
  write_text(folder.path / "graph.dot", dot);
  try {
    return output_of({"dot", "-Tsvg", folder.path / "graph.dot"});
  } catch (const UsageError& error) {
    throw UsageError(
        fmt::format("--svg needs Graphviz's 'dot' on PATH ({}); --dot does not", error.what()));
  }
}

}  // namespace lanewise::cli
