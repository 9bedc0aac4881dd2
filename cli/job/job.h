#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "io/array.h"
#include "job/place.h"
#include "lanewise/dim3.h"
#include "lanewise/matmul.h"
#include "lanewise/plan.h"
#include "lanewise/texture.h"
#include "support/nearest.h"

namespace lanewise::cli {

// A job file, checked as far as it can be without compiling. See docs/reference/jobs.md.
// The paths of sources start at the folder of the job; the others are ready to open.

// An argument as written. Only the parameter's type says what it means.
struct Value {
  struct Member;
  using List = std::vector<Value>;
  using Table = std::vector<Member>;

  Place place;
  std::variant<bool, std::int64_t, double, std::string, List, Table> data;
};

struct Value::Member {
  std::string name;
  Value value;
};

// What a buffer or a symbol holds at the start: the data of a file, a value, or else zeros.
struct Contents {
  Layout layout;
  std::optional<std::filesystem::path> file;
  std::optional<Value> value;  // a buffer's list of pointers, or anything that suits a symbol
};

struct Expectation {
  std::filesystem::path file;
  double rtol = 0;
  double atol = 0;
};

// How textures and surfaces see a buffer.
struct TexelKeys {
  bool is_array = false;
  bool is_layered = false;
  bool is_cubemap = false;
  int channels = 1;

  bool operator==(const TexelKeys&) const = default;
};

// A buffer or a symbol.
struct JobBuffer {
  Place place;
  Contents contents;
  bool output = false;
  bool png = false;
  std::optional<Expectation> expect;
  TexelKeys texels;

  bool is_result() const { return output || expect; }
  // Throws UsageError if its shape does not suit its keys.
  TextureShape texture_shape() const;
};

// A texture or a surface.
struct JobView {
  Place place;
  std::string buffer;
  std::optional<Sampler> sampler;     // none for a surface
  std::optional<std::int64_t> width;  // if less than the buffer's
};

struct JobLaunch {
  Place kernel_place;
  std::string kernel;
  Dim3 grid;
  Dim3 block;
  std::int64_t shared_bytes = 0;
  bool cooperative = false;
  Value::List arguments;
  PlanChoices plan;
};

struct JobFill {
  Value buffer;
  Value value;
  std::optional<std::int64_t> count;
};

struct JobCopy {
  Value from;
  Value to;
  std::optional<std::int64_t> count;
};

struct JobMatmul {
  Value a;
  Value b;
  Value c;
  std::optional<Value> bias;
  Matmul product;  // but for its types, which are the buffers'
};

struct JobStep {
  Place place;
  std::variant<std::vector<JobStep>, JobLaunch, JobFill, JobCopy, JobMatmul> work;
  std::int64_t repeat = 1;
  // After each repeat, every name in one of these takes the next one's buffer, and the last the
  // first's.
  std::vector<std::vector<std::string>> swaps;
};

struct Job {
  std::filesystem::path folder;
  std::vector<std::filesystem::path> sources;
  std::vector<std::string> options;
  std::map<std::string, JobBuffer> buffers;
  std::map<std::string, JobBuffer> symbols;
  std::map<std::string, JobView> views;
  std::vector<JobStep> steps;
  PlanChoices plan;  // for the choices that a launch leaves open
};

// A buffer by its name, or else a UsageError that suggests the nearest.
template <class Buffer>
const Buffer& find_named(const std::map<std::string, Buffer>& buffers, const std::string& name,
                         const Place& place) {
  if (auto found = buffers.find(name); found != buffers.end()) return found->second;
  std::vector<std::string> names;
  names.reserve(buffers.size());
  for (const auto& [known, unused] : buffers) names.push_back(known);
  place.fail("no buffer named '{}'{}", name, suggest_nearest(name, names));
}

// Throws UsageError, with the file and line.
Job read_job(const std::filesystem::path& path);

}  // namespace lanewise::cli
