#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "job/target.h"

namespace lanewise::cli {

enum class Status { success = 0, differs = 1, bad_input = 2, fault = 3 };

// One function for each command, in a file of its name. Failures are Lanewise's exceptions.

struct RunOptions {
  std::filesystem::path job;
  Target target;
  std::filesystem::path out;      // empty for none
  std::filesystem::path report;   // empty for none
  std::filesystem::path trace;    // empty for none
  std::filesystem::path profile;  // empty for none
};
Status run(const RunOptions& options);

enum class Comparison { automatic, devices, fusion, engines };

struct CompareOptions {
  std::filesystem::path job;
  Target target;
  Comparison between = Comparison::automatic;
  std::int64_t ulps = 0;
  bool json = false;
};
Status compare(const CompareOptions& options);

struct BenchOptions {
  std::filesystem::path job;
  Target target;
  bool json = false;
};
Status bench(const BenchOptions& options);

struct ExplainOptions {
  std::filesystem::path job;
  Target target;
  bool json = false;
  bool ir = false;
  bool assembly = false;
  std::filesystem::path dot;  // empty for none
  std::filesystem::path svg;  // empty for none
};
Status explain(const ExplainOptions& options);

struct TuneCommandOptions {
  std::filesystem::path job;
  Target target;
  double seconds = 60;
  bool json = false;
  bool quiet = false;
};
Status tune(const TuneCommandOptions& options);

struct CompileCommandOptions {
  std::vector<std::string> words;  // source files and nvcc's options, in any order
  Target target;
};
Status compile(const CompileCommandOptions& options);

struct DevicesOptions {
  bool json = false;
};
Status devices(const DevicesOptions& options);

}  // namespace lanewise::cli
