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

namespace lanewise::cli {

// A job file, checked as far as it can be without compiling. See docs/jobs.md.
// The paths of sources start at the folder of the job; the others are ready to open.

// What a buffer or a symbol holds at the start: the data of a file, or else zeros.
struct Contents {
  Layout layout;
  std::optional<std::filesystem::path> file;
};

struct Expectation {
  std::filesystem::path file;
  double rtol = 0;
  double atol = 0;
};

struct JobBuffer {
  Place place;
  Contents contents;
  bool output = false;
  bool png = false;
  std::optional<Expectation> expect;
};

struct JobSymbol {
  Place place;
  Contents contents;
};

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

struct JobLaunch {
  Place place;
  Place kernel_place;
  std::string kernel;
  Dim3 grid;
  Dim3 block;
  std::int64_t shared_bytes = 0;
  Value::List arguments;
};

struct Job {
  std::filesystem::path folder;
  std::vector<std::filesystem::path> sources;
  std::vector<std::string> options;
  std::map<std::string, JobBuffer> buffers;
  std::map<std::string, JobSymbol> symbols;
  std::vector<JobLaunch> launches;
};

// Throws UsageError, with the file and line.
Job read_job(const std::filesystem::path& path);

}  // namespace lanewise::cli
